// Draws one request of one warp: its lanes against the sectors or banks that they hit.
"use strict";

const LANES = 32, SECTOR_BYTES = 32, BANKS = 32, BANK_BYTES = 4;
const MARGIN = 72, CELL = 15, ROW = 12, WIDTH = MARGIN + LANES * CELL;

// Strings among the children become text, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    node.setAttribute(name, value);
  for (const child of children.flat())
    if (child !== null)
      node.append(child);
  return node;
}

function shape(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const label = (y, text) => shape("text", { class: "label", x: MARGIN - 6, y }, text);
const activeLanes = request => [...request.lanes.keys()].filter(n => request.lanes[n] !== null);

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key))
      groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function describeLane(finding, lane) {
  const { warp, blockDim: [x, y], lanes } = finding.worst, rank = LANES * warp + lane;
  const thread = [rank % x, Math.floor(rank / x) % y, Math.floor(rank / x / y)];
  const offset = finding.kind === "branch" ? "" : `, offset ${lanes[lane]}`;
  return `lane ${lane}: thread (${thread})${offset}`;
}

// A box that stands for some lanes, and lights up with all else that does.
function box(finding, lanes, style, area, text) {
  return shape("g", { class: style, "data-lanes": lanes.join(" ") },
    shape("title", {}, lanes.map(lane => describeLane(finding, lane)).join("\n")),
    shape("rect", area),
    text === null ? null
      : shape("text", { x: area.x + area.width / 2, y: area.y + area.height / 2 }, text));
}

const cellAt = (column, y) =>
  ({ x: MARGIN + column * CELL + 0.5, y: y + 0.5, width: CELL - 1, height: ROW - 1 });
const emptyRow = y =>
  Array.from({ length: LANES }, (_, n) => shape("rect", { class: "empty", ...cellAt(n, y) }));

// The lanes, each with a wire to its bytes. A sector is a column, with its first byte at the top.
function drawSectors(finding) {
  const offsets = finding.worst.lanes, lanes = activeLanes(finding.worst);
  const top = 62, byteHeight = 2.5, bottom = top + SECTOR_BYTES * byteHeight;
  const pieces = lanes.flatMap(lane => {
    const start = offsets[lane], end = start + finding.width, found = [];
    for (let at = start; at < end; at += found.at(-1).bytes)
      found.push({ lane, at, bytes: Math.min(end - at, SECTOR_BYTES - at % SECTOR_BYTES) });
    return found;
  });
  const sectorOf = piece => Math.floor(piece.at / SECTOR_BYTES);
  const sectors = [...new Set(pieces.map(sectorOf))].sort((a, b) => a - b);

  // Sectors that are not neighbours in memory have a gap between them.
  let slots = 0;
  const slotOf = new Map(sectors.map((sector, i) =>
    [sector, slots += i === 0 ? 0 : sector === sectors[i - 1] + 1 ? 1 : 1.4]));
  const width = Math.min(LANES * CELL / (slots + 1), 8 * CELL);
  const left = MARGIN + (LANES * CELL - width * (slots + 1)) / 2;
  const xOf = sector => left + slotOf.get(sector) * width;

  const parts = [label(ROW / 2, "lane"), label((top + bottom) / 2, "sector"), ...emptyRow(0)];
  for (const sector of sectors) {
    parts.push(shape("rect",
      { class: "unused", x: xOf(sector) + 1, y: top, width: width - 2, height: bottom - top }));
    if (width >= 2 * CELL && sector < 1000)
      parts.push(shape("text", { x: xOf(sector) + width / 2, y: bottom + 8 },
        `+${(sector - sectors[0]) * SECTOR_BYTES}`));
  }
  for (const piece of pieces) {
    const from = MARGIN + (piece.lane + 0.5) * CELL, to = xOf(sectorOf(piece)) + width / 2;
    const bend = (ROW + top) / 2;
    parts.push(shape("path",
      { "data-lanes": piece.lane, d: `M${from},${ROW}C${from},${bend} ${to},${bend} ${to},${top}` }));
  }
  for (const same of groupBy(pieces, piece => piece.at).values())
    parts.push(box(finding, same.map(piece => piece.lane), "needed", {
      x: xOf(sectorOf(same[0])) + 1, y: top + same[0].at % SECTOR_BYTES * byteHeight,
      width: width - 2, height: same[0].bytes * byteHeight - 0.5,
    }, null));
  parts.push(...lanes.map(lane => box(finding, [lane], "needed", cellAt(lane, 0), lane)));
  return { parts, height: bottom + 14, caption: "A column is a sector of 32 bytes. Its pale part is moved, but not used." };
}

// Rows of cells, of which each has a column and its lanes.
function drawRows(finding, rows, columnName, rowName) {
  const parts = [label(ROW / 2, columnName)];
  for (let column = 0; column < LANES; column++)
    parts.push(shape("text", { x: MARGIN + (column + 0.5) * CELL, y: ROW / 2 }, column));
  rows.forEach(({ cells, isWasted }, i) => {
    const y = (i + 1) * ROW;
    parts.push(label(y + ROW / 2, i === 0 ? `${rowName} 1` : i + 1), ...emptyRow(y));
    for (const { column, lanes } of cells)
      parts.push(box(finding, lanes, isWasted ? "wasted" : "needed", cellAt(column, y),
        lanes.length > 1 ? "∗" : lanes[0]));
  });
  return { parts, height: (rows.length + 1) * ROW };
}

// Each phase takes as many wavefronts as its busiest bank has words, or for atomics, lanes.
function drawBanks(finding) {
  const { lanes: offsets, phaseLanes } = finding.worst, rows = [];
  const phases = groupBy(activeLanes(finding.worst), lane => Math.floor(lane / phaseLanes));
  for (const lanes of phases.values()) {
    const uses = lanes.flatMap(lane => {
      const first = Math.floor(offsets[lane] / BANK_BYTES);
      const last = Math.floor((offsets[lane] + finding.width - 1) / BANK_BYTES);
      return Array.from({ length: last - first + 1 }, (_, i) => ({ lane, word: first + i }));
    });
    const first = rows.length, depths = new Array(BANKS).fill(0);
    for (const same of groupBy(uses, use => finding.kind === "shared-atomic" ? use : use.word).values()) {
      const bank = same[0].word % BANKS, depth = depths[bank]++;
      rows[first + depth] ??= { cells: [], isWasted: depth > 0 };
      rows[first + depth].cells.push({ column: bank, lanes: same.map(use => use.lane) });
    }
  }
  return {
    ...drawRows(finding, rows, "bank", "wavefront"),
    caption: "A bank serves one word in each wavefront. A cell has the lane that it serves, or ∗ for several.",
  };
}

// A row for each set of lanes that go together.
function drawTurns(finding, sets, rowName, caption) {
  const rows = [...sets].map((lanes, i) =>
    ({ isWasted: i > 0, cells: lanes.map(lane => ({ column: lane, lanes: [lane] })) }));
  return { ...drawRows(finding, rows, "lane", rowName), caption };
}

function draw(finding) {
  const values = finding.worst.lanes, lanes = activeLanes(finding.worst);
  const alike = groupBy(lanes, lane => values[lane]);
  if (finding.measure === "sectors")
    return drawSectors(finding);
  if (finding.measure === "divergence")
    return drawTurns(finding, alike.values(), "way", "The warp runs each way in turn.");
  if (finding.measure === "contention")
    return drawTurns(finding, groupBy(lanes, lane => alike.get(values[lane]).indexOf(lane)).values(),
      "turn", "Lanes with one address take turns.");
  if (finding.kind === "constant-load")
    return drawTurns(finding, alike.values(), "wavefront", "Each address takes a wavefront.");
  return drawBanks(finding);
}

function picture(finding) {
  const { parts, height, caption } = draw(finding);
  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": caption }, parts);
  const lanesOf = node => node?.dataset.lanes.split(" ") ?? [];
  const light = lanes => svg.querySelectorAll("[data-lanes]").forEach(node =>
    node.classList.toggle("lit", lanesOf(node).some(lane => lanes.includes(lane))));
  svg.addEventListener("pointerover", event => light(lanesOf(event.target.closest("[data-lanes]"))));
  svg.addEventListener("pointerleave", () => light([]));
  return { svg, caption };
}
