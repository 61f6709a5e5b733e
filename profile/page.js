// Lays out what page.c has worked out. The address's fragment, #KERNEL/FILE/LINE, is the choice.
const profile = JSON.parse(document.getElementById("profile").textContent);
const [kernelsPane, worstPane, sourcePane, detailPane] =
  ["kernels", "worst", "source", "detail"].map(id => document.getElementById(id));

const element = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const grouped = count => count.toLocaleString("en-US", { maximumFractionDigits: 2 });
const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
const excess = ([actual, ideal]) => actual - ideal;
const activeShare = (lanes, requests) => percent(lanes, LANES * requests);

// As in the text report, only none is 0% and only all is 100%.
function percent(part, whole) {
  const share = 100 * part / whole;
  if (!whole)
    return "";
  return share > 0 && share < 1 ? "<1%" : `${share > 99 && share < 100 ? 99 : Math.round(share)}%`;
}

// A count, and a bar of its needed and wasted parts, which is full at `most`.
function costCell([actual, ideal], most) {
  if (!actual)
    return element("td", {});
  const part = (style, count) => element("i", { class: style, style: `width:${100 * count / most}%` });
  return element("td", { title: `${grouped(actual - ideal)} wasted` }, grouped(actual),
    element("span", { class: "bar" }, part("needed", ideal), part("wasted", actual - ideal)));
}

function table(headings, rows) {
  const heads = headings.map(([text, title, style = ""]) => element("th", { title, class: style }, text));
  return element("table", {}, element("thead", {}, element("tr", {}, heads)), element("tbody", {}, rows));
}

function choice(tag, target, attributes, ...children) {
  const node = element(tag, { tabindex: 0, "data-target": target, ...attributes }, ...children);
  node.addEventListener("click", () => choose(target));
  node.addEventListener("keydown", event => {
    const rows = [...node.parentNode.querySelectorAll("[data-target]")];
    const next = rows[rows.indexOf(node) + { ArrowUp: -1, ArrowDown: 1, Enter: 0 }[event.key]];
    if (next) {
      event.preventDefault();
      next.focus();
      next.click();
    }
  });
  return node;
}

const SECTORS_HEADING = ["sectors", "Pieces of 32 bytes that requests to global memory touch"];
const WAVEFRONTS_HEADING = ["wavefronts", "Passes through the banks of shared or constant memory"];
const LANES_HEADING = ["lanes", "The share of a warp's lanes that are active"];

function showKernels() {
  const most = measure => profile.kernels.reduce((m, kernel) => Math.max(m, kernel.costs[measure][0]), 0);
  const [mostSectors, mostWavefronts] = [most("sectors"), most("wavefronts")];
  const rows = profile.kernels.map((kernel, index) => {
    const { sectors, wavefronts, contention, divergence } = kernel.costs;
    const cell = text => element("td", {}, text);
    const wasted = cost => cell(percent(excess(cost), cost[0]));
    return choice("tr", `${index}`, {},
      element("td", { class: "text", title: kernel.name }, kernel.name,
        kernel.caveat && element("span", { class: "faint" }, ` ${kernel.caveat}`)),
      cell(grouped(kernel.launches)), costCell(sectors, mostSectors), wasted(sectors),
      costCell(wavefronts, mostWavefronts), wasted(wavefronts),
      cell(grouped(excess(contention))), cell(grouped(excess(divergence))),
      cell(activeShare(kernel.lanes, kernel.requests)), cell(grouped(kernel.barriers)),
      cell(sectors[0] ? grouped(kernel.flops / SECTOR_BYTES / sectors[0]) : ""));
  });
  kernelsPane.replaceChildren(table([
    ["kernel", "The most wasteful first", "text"], ["launches", "Their counts are added up"],
    SECTORS_HEADING, ["wasted", "Of the sectors"], WAVEFRONTS_HEADING, ["wasted", "Of the wavefronts"],
    ["contended", "Turns that global atomics wait for lanes with the same address"],
    ["divergent", "Branches at which a warp parted, other than at an edge"], LANES_HEADING,
    ["barriers", "Counted for each warp"],
    ["flops/byte", "Floating-point operations for each byte of the sectors"],
  ], rows));
}

function fileTable(kernel, index, fileIndex, sites) {
  const file = profile.files[fileIndex];
  const sitesAt = groupBy(sites, ([, line]) => line);
  const findingsAt = groupBy(kernel.findings.filter(each => each.file === fileIndex), each => each.line);
  const costOf = (line, measure) => [0, 1].map(side =>
    sum(findingsAt.get(line) ?? [], each => each.measure === measure ? each.cost[side] : 0));
  const shown = new Set(sitesAt.keys());
  const first = Math.min(...shown) - 2, last = Math.max(...shown) + 2;
  for (const line of sitesAt.keys())
    for (let near = line - profile.context; near <= line + profile.context; near++)
      if (near in file.lines && near >= first && near <= last)
        shown.add(near);

  const most = Math.max(kernel.costs.sectors[0], kernel.costs.wavefronts[0]);
  const rows = [...shown].sort((a, b) => a - b).flatMap((line, i, lines) => {
    const here = sitesAt.get(line) ?? [], findings = findingsAt.get(line);
    const cells = [
      costCell(costOf(line, "sectors"), most), costCell(costOf(line, "wavefronts"), most),
      element("td", { class: "faint" }, activeShare(sum(here, site => site[3]), sum(here, site => site[2]))),
      element("td", { class: "number" }, line || "?"),
      element("td", { class: "text" }, file.lines[line] ?? ""),
    ];
    const style = findings?.some(each => excess(each.cost) > 0) ? "wasteful" : "";
    const row = findings ? choice("tr", `${index}/${fileIndex}/${line}`, { class: style }, cells)
      : element("tr", {}, cells);
    const isAfterGap = i > 0 && lines[i - 1] < line - 1;
    return isAfterGap ? [element("tr", {}, element("td", { colspan: 4, class: "faint" }, "⋮")), row] : [row];
  });
  return element("div", {},
    file.trouble && element("p", { class: "warning" }, `${file.path} ${file.trouble}.`),
    table([SECTORS_HEADING, WAVEFRONTS_HEADING, LANES_HEADING, ["line", ""], [file.path, "", "text"]], rows));
}

function showSource(kernel, index) {
  const targetOf = finding => `${index}/${finding.file}/${finding.line}`;
  const worst = [...groupBy(kernel.findings.filter(each => each.id), targetOf)].slice(0, 6);
  worstPane.replaceChildren(...worst.length ? ["Worst first:"] : [], ...worst.map(([target, [finding]]) =>
    choice("button", target, {}, `line ${finding.line}, ${finding.id}`)));
  sourcePane.replaceChildren(fill(document.createDocumentFragment(), {}, [
    kernel.caveat && element("p", { class: "warning" }, `This kernel ${kernel.caveat}.`),
    [...groupBy(kernel.sites, ([file]) => file)].map(([file, sites]) => fileTable(kernel, index, file, sites)),
  ]));
}

function explain(finding) {
  const { worst } = finding, drawn = worst && picture(finding);
  const paragraph = (name, text) => text && element("p", {}, element("b", {}, name), ` ${text}.`);
  return element("article", { class: excess(finding.cost) > 0 ? "wasteful" : "" },
    element("h3", {}, `${finding.subject} ${finding.costs}`),
    paragraph("Cause:", finding.cause), paragraph("Cure:", finding.cure),
    drawn && [drawn.svg, element("p", { class: "faint" },
      `${drawn.caption} Warp ${worst.warp} of block (${worst.block}), the worst of ${grouped(finding.requests)}` +
      (finding.width ? ` requests of ${finding.width} bytes a lane.` : " requests."))]);
}

let shownKernel;

function choose(target) {
  let [index, file, line] = target.split("/").map(Number);
  if (!profile.kernels[index])
    index = 0;
  const kernel = profile.kernels[index];
  if (!kernel)
    return detailPane.replaceChildren(element("p", {}, "No kernel was counted."));
  if (kernel !== shownKernel)
    showSource(shownKernel = kernel, index);

  const findingsHere = () => kernel.findings.filter(each => each.file === file && each.line === line);
  if (findingsHere().length === 0)
    ({ file, line } = kernel.findings[0] ?? {});
  const findings = findingsHere();
  target = findings.length ? `${index}/${file}/${line}` : `${index}`;
  detailPane.replaceChildren(findings.length
    ? element("h2", {}, `${profile.files[file].path}:${line}`)
    : element("p", {}, "No access or branch was counted."), ...findings.map(explain));
  detailPane.scrollTop = 0;

  for (const row of document.querySelectorAll("tr[data-target]")) {
    const isChosen = row.dataset.target === target || row.dataset.target === `${index}`;
    row.setAttribute("aria-current", isChosen);
    const pane = row.closest("nav, section"), top = row.getBoundingClientRect().top - pane.getBoundingClientRect().top;
    if (isChosen && (top < row.offsetHeight || top > pane.clientHeight - row.offsetHeight))
      pane.scrollTop += top - pane.clientHeight / 2;
  }
  history.replaceState(null, "", `#${target}`);
}

document.title = document.getElementById("title").textContent = profile.title;
showKernels();
choose(location.hash.slice(1));
addEventListener("hashchange", () => choose(location.hash.slice(1)));
