"""gdb's view of kernels on libgpushim's emulator. `help gpushim` lists the commands.

    gdb -x "$(pkg-config --variable=gdbscript gpushim)" ./app

It needs no debug information for the library: emu/debugger.c exports the offsets that it reads.
It never writes to the program, not even to look at a thread that is suspended.

Each `type: ignore` is for a part of gdb's API that typeshed's stubs lack.
"""

import contextlib
import itertools
import os
import re
import struct
from typing import Any, Iterator, NamedTuple, Optional

import gdb
import gdb.unwinder

WARP_SIZE = 32

# The words of a suspended fiber's registers, as in emu/switch.S. Vector registers are left out.
CONTEXTS = {
    "i386:x86-64": ["rbx", "rbp", "r12", "r13", "r14", "r15", "rsp", "rip"],
    "aarch64": [f"x{number}" for number in range(19, 30)] + ["pc"] + [""] * 8 + ["sp"],
}
FIRST_ARGUMENT = {"i386:x86-64": "rdi", "aarch64": "x0"}


class Dim3(NamedTuple):
    x: int
    y: int = 0
    z: int = 0

    def __str__(self) -> str:
        return f"({self.x},{self.y},{self.z})"


def parse_dim3(text: str) -> Dim3:
    if not re.fullmatch(r"\(?\d+(,\d+){0,2}\)?", text):
        raise gdb.GdbError(f"'{text}' is not an index, such as 5 or 5,2,0.")
    return Dim3(*map(int, text.strip("()").split(",")))


# ---- The library's memory -----------------------------------------------------------------------


def read(form: str, address: int) -> tuple[Any, ...]:
    memory = gdb.selected_inferior().read_memory(address, struct.calcsize(form))
    return struct.unpack(form, bytes(memory))


def text_at(address: int) -> str:
    return gdb.Value(address).cast(gdb.lookup_type("char").pointer()).string(errors="replace")


def address_of(symbol: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long) &{symbol}"))


layout: dict[str, int] = {}  # until the next object file is loaded


def fact(name: str) -> int:
    if not layout:
        row = "44sI"
        for address in itertools.count(address_of("gpushim__debug_layout"), struct.calcsize(row)):
            key, value = read(row, address)
            if not key[0]:
                break
            layout[key.rstrip(b"\0").decode()] = value
    if name not in layout:
        raise gdb.GdbError(f"This script is not that of the program's libgpushim: no '{name}'.")
    return layout[name]


def field(address: int, name: str, form: str = "Q") -> int:
    return int(read(form, address + fact(name))[0])


def dim3_field(address: int, name: str) -> Dim3:
    return Dim3(*read("3I", address + fact(name)))


def chain(fiber: int) -> Iterator[int]:
    seen = set()  # a stop may come in the middle of a change
    while fiber and fiber not in seen:
        seen.add(fiber)
        yield fiber
        fiber = field(fiber, "fiber.next")


class Block:
    """The block that gdb's selected thread is running."""

    def __init__(self, running: int, context: int) -> None:
        self.running = running  # a fiber
        self.context = context

    @staticmethod
    def find() -> Optional["Block"]:
        try:
            running = read("Q", address_of("gpushim__self"))[0]
            context = field(running, "fiber.context")
        except gdb.error:  # no process, or no library in it yet
            return None
        return Block(running, context) if context else None

    def index(self, name: str) -> Dim3:
        if name == "threadIdx":
            return dim3_field(self.running, "fiber.thread.idx")
        member = {"blockIdx": "idx", "blockDim": "dim", "gridDim": "grid"}[name]
        return dim3_field(self.context, f"block_context.block.{member}")

    def in_warp_code(self) -> bool:
        return bool(field(field(self.context, "block_context.job"), "job.plan.warp_code", "?"))

    def __str__(self) -> str:
        kernel = text_at(field(field(self.context, "block_context.job"), "job.name"))
        thread = "in warp code" if self.in_warp_code() else f"thread {self.index('threadIdx')}"
        return f"kernel '{kernel}', block {self.index('blockIdx')}, {thread}"

    def threads(self) -> list[Dim3]:
        """In the order of their ranks."""
        dim = self.index("blockDim")
        return [Dim3(x, y, z) for z in range(dim.z) for y in range(dim.y) for x in range(dim.x)]

    def fibers(self) -> dict[int, int]:
        """By rank, of the threads that have started and not returned."""
        first, size = self.context + fact("block_context.fibers"), fact("fiber")
        count = field(self.context, "block_context.fiber_count", "I")
        made = range(first, first + size * count, size)
        busy = set(made) - set(chain(field(self.context, "block_context.idle")))
        ranks = {field(fiber, "fiber.unit", "I"): fiber for fiber in busy}
        return {rank: fiber for rank, fiber in ranks.items() if not self.has_returned(rank)}

    def at_barrier(self) -> dict[int, int]:
        """The site of each fiber that waits there. See gpushim__leave_line in emu/block.h."""
        queue = chain(field(self.context, "block_context.at_barrier.first"))
        line_site = field(self.context, "block_context.line_site")
        if line_site:
            return dict.fromkeys(itertools.takewhile(self.running.__ne__, queue), line_site)
        return {fiber: field(fiber, "fiber.site") for fiber in queue}

    def has_returned(self, rank: int) -> bool:
        warp, lane = divmod(rank, WARP_SIZE)
        return bool(field(self.context + 4 * warp, "block_context.returned", "I") >> lane & 1)

    def waits_for_warp(self, rank: int) -> bool:
        warp, lane = divmod(rank, WARP_SIZE)
        state = self.context + fact("block_context.warps") + warp * fact("warp_state")
        return bool(field(state, "warp_state.waiting", "I") >> lane & 1)

    def is_held(self, rank: int) -> bool:
        """Whether it waits at a convergence point. See emu/converge.c."""
        warp, lane = divmod(rank, WARP_SIZE)
        state = self.context + fact("block_context.convergence") + warp * fact("convergence")
        return bool(field(state, "convergence.held", "I") >> lane & 1)

    def shared_bytes_at(self, address: int) -> int:
        """The size of the shared array that starts there, or 0."""
        if address == field(self.context, "block_context.block.__dynamic_shared"):
            return field(self.context, "block_context.block.__dynamic_bytes")
        first, size = field(self.context, "block_context.arrays"), fact("placed_array")
        count = field(self.context, "block_context.array_count")
        for placed in range(first, first + size * count, size):
            if field(placed, "placed_array.memory") == address:
                return field(field(placed, "placed_array.array"), "shared_array.__size")
        return 0


def current_block() -> Block:
    block = Block.find()
    if not block:
        raise gdb.GdbError("This thread is not running a kernel. Workers are in 'info threads'.")
    return block


def block_of_threads() -> Block:
    block = current_block()
    if block.in_warp_code():
        raise gdb.GdbError("Warp code has no threads to show. Set GPUSHIM_ENGINE=thread.")
    return block


# ---- Frames -------------------------------------------------------------------------------------


class FrameId(NamedTuple):
    sp: gdb.Value
    pc: gdb.Value


class Visit(gdb.unwinder.Unwinder):  # type: ignore
    """While it is entered, a suspended fiber seems to have called the innermost frame."""

    def __init__(self) -> None:
        super().__init__("gpushim")
        self.saved: dict[str, gdb.Value] = {}
        self.innermost = (0, 0)

    def __call__(self, pending_frame: Any) -> Any:
        if not self.saved:
            return None
        sp, pc = pending_frame.read_register("sp"), pending_frame.read_register("pc")
        if (int(sp), int(pc)) != self.innermost:
            return None
        below = self.saved["rsp" if "rsp" in self.saved else "sp"] - 16
        caller = pending_frame.create_unwind_info(FrameId(below, pc))
        for name, value in self.saved.items():
            caller.add_saved_register(name, value)
        return caller

    def enter(self, fiber: int) -> gdb.Frame:
        """Returns the fiber's own innermost frame."""
        frame = gdb.newest_frame()
        names = CONTEXTS[frame.architecture().name()]
        words = read(f"{len(names)}Q", fiber + fact("fiber.registers"))
        self.innermost = (int(frame.read_register("sp")), int(frame.read_register("pc")))
        self.saved = {
            name: gdb.Value(word).cast(frame.read_register(name).type)
            for name, word in zip(names, words)
            if name
        }
        gdb.invalidate_cached_frames()
        return next(itertools.islice(itertools.dropwhile(is_inlined, frames()), 1, None))

    def leave(self) -> None:
        self.saved = {}
        gdb.invalidate_cached_frames()


def frames(frame: Optional[gdb.Frame] = None) -> Iterator[gdb.Frame]:
    frame = frame or gdb.newest_frame()
    while frame:
        yield frame
        frame = frame.older()


def is_inlined(frame: gdb.Frame) -> bool:
    return frame.type() == gdb.INLINE_FRAME


def is_ours(frame: gdb.Frame) -> bool:
    source = frame.find_sal().symtab
    return bool(
        re.match(r"gpushim(__|\.)", frame.name() or "")  # gdb may take such a name for Ada's
        or re.search(r"/(gpushim/detail|gpushim_cuda)/", source.filename if source else "")
        or os.path.basename(gdb.solib_name(int(frame.pc())) or "").startswith("libgpushim")
    )


def is_plumbing(frame: gdb.Frame) -> bool:
    """Ours, or what comes between ours and the user's: C's or C++'s library, a signal, a stub."""
    library = os.path.basename(gdb.solib_name(int(frame.pc())) or "")
    source = frame.find_sal().symtab
    return (is_ours(frame) or frame.type() == gdb.SIGTRAMP_FRAME or library.startswith("libc.so")
            or "__device_stub__" in (frame.name() or "")
            or "/include/c++/" in (source.filename if source else ""))


def users_frame(innermost: gdb.Frame) -> gdb.Frame:
    return next(itertools.filterfalse(is_plumbing, frames(innermost)), innermost)


def is_caught() -> bool:
    """Whether the selected thread has stopped for a report or a fault."""
    name = (gdb.newest_frame().name() or "").replace("gpushim.", "gpushim__")
    return name in Catch.FUNCTIONS


class UsersFrameFirst:
    """At a report or a fault, `backtrace` starts at the user's frame. -no-filters shows all."""

    def __init__(self) -> None:
        self.name, self.priority, self.enabled = "gpushim", 100, False

    def filter(self, shown: Iterator[Any]) -> Iterator[Any]:
        first = users_frame(gdb.newest_frame()).level() if is_caught() else 0
        return itertools.dropwhile(lambda each: each.inferior_frame().level() < first, shown)


class InThread:
    """Selects the innermost frame of the user's code on a fiber, and afterwards what was before."""

    def __init__(self, block: Block, fiber: int) -> None:
        self.fiber = fiber if fiber != block.running else None
        self.level = gdb.selected_frame().level()

    def __enter__(self) -> gdb.Frame:
        try:
            frame = users_frame(visit.enter(self.fiber) if self.fiber else gdb.newest_frame())
            frame.select()
            return frame
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *exception: object) -> None:
        visit.leave()
        next(itertools.islice(frames(), self.level, None)).select()


def show_backtrace(command: str, level: int) -> None:
    """From that level, and without the library's frames that started the thread."""
    command = re.sub(r"^\w+", r"\g<0> -no-filters -entry-values no", command)
    shown = re.split(r"^#\d+ +", gdb.execute(command, to_string=True) or "", flags=re.M)[1:]
    levels = [frame.level() for frame in frames() if not is_ours(frame)]
    for number, text in enumerate(shown[level:max(levels + [level]) + 1]):
        gdb.write(f"#{number:<2} {text}")


# ---- Commands -----------------------------------------------------------------------------------


class Where(gdb.Command):
    """Show the kernel, block and thread that are running on the emulator.

In expressions, $threadIdx(), $blockIdx(), $blockDim() and $gridDim() give the same."""

    def __init__(self) -> None:
        super().__init__("gpushim", gdb.COMMAND_STATUS, prefix=True)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument.strip():
            raise gdb.GdbError(f"There is no command 'gpushim {argument}'. Try 'help gpushim'.")
        block = current_block()
        print(f"{block}, in a grid of {block.index('gridDim')} blocks"
              f" of {block.index('blockDim')} threads")


class Threads(gdb.Command):
    """List the threads of the current block, with where each waits.
Usage: gpushim threads"""

    def __init__(self) -> None:
        super().__init__("gpushim threads", gdb.COMMAND_STATUS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        block = block_of_threads()
        fibers = block.fibers()
        at_barrier = block.at_barrier()

        def place(fiber: int) -> str:
            with InThread(block, fiber) as frame:
                line = frame.find_sal()
                return f" at {line.symtab.filename}:{line.line}" if line.symtab else ""

        def state(rank: int) -> tuple[bool, str]:
            fiber = fibers.get(rank)
            if not fiber:
                return False, "returned" if block.has_returned(rank) else "not started"
            if fiber in at_barrier:
                text = f"waiting for the barrier at {text_at(at_barrier[fiber])}"
            elif block.waits_for_warp(rank):
                text = f"waiting for the warp operation at {text_at(field(fiber, 'fiber.site'))}"
            elif block.is_held(rank):
                text = "waiting for its warp to converge" + place(fiber)
            else:
                text = ("running" if fiber == block.running else "ready") + place(fiber)
            return fiber == block.running, text

        threads = block.threads()
        for (running, text), run in itertools.groupby(range(len(threads)), state):
            first, *rest = run
            who = f"{threads[first]} to {threads[rest[-1]]}" if rest else str(threads[first])
            print(f"{'*' if running else ' '} {who:<24} {text}")


class Thread(gdb.Command):
    """Show the backtrace of a thread of the current block, or run a command in its frame.
Usage: gpushim thread X[,Y[,Z]] [COMMAND]

COMMAND may look but must not run the program: 'info locals', 'print total', 'backtrace full'."""

    def __init__(self) -> None:
        super().__init__("gpushim thread", gdb.COMMAND_STACK, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        index, _, command = argument.strip().partition(" ")
        thread, command = parse_dim3(index), command.strip() or "backtrace"
        block = block_of_threads()
        if thread not in block.threads():
            raise gdb.GdbError(f"A block of {block.index('blockDim')} has no thread {thread}.")
        rank = block.threads().index(thread)
        fiber = block.fibers().get(rank)
        if not fiber:
            state = "returned" if block.has_returned(rank) else "not started"
            raise gdb.GdbError(f"Thread {thread} has {state}.")
        if re.match(r"(s|n|c|u|si|ni|fin|step|next|cont|until|advance|finish|continue|return|jump)"
                    r"i?\b", command):
            raise gdb.GdbError("Only the running thread can go on. Use 'gpushim break'.")

        with InThread(block, fiber) as frame:
            try:
                if re.match(r"(bt|backtrace|where)\b", command):
                    show_backtrace(command, frame.level())
                else:
                    Index.visited = thread
                    gdb.execute(f"with may-call-functions off -- {command}")
            except gdb.error as error:
                raise gdb.GdbError(str(error)) from None
            finally:
                Index.visited = None


class Break(gdb.Command):
    """Set a breakpoint for one block, one thread, or both.
Usage: gpushim break LOCATION [block X[,Y[,Z]]] [thread X[,Y[,Z]]] [if CONDITION]

LOCATION is as for 'break', or the name of a GPUSHIM_KERNEL."""

    def __init__(self) -> None:
        super().__init__("gpushim break", gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_LOCATION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        head, _, own_condition = argument.partition(" if ")
        location, *choices = re.split(r"(?:^|\s+)(block|thread)\s+", head.strip())
        if not location:
            raise gdb.GdbError("It needs a location. Try 'help gpushim break'.")
        tests = [
            f"$gpushim_is(\"{what}\", {index.x}, {index.y}, {index.z})"
            for what, index in zip(choices[::2], map(parse_dim3, choices[1::2]))
        ]
        if own_condition:
            tests.append(f"({own_condition})")
        if gdb.lookup_static_symbol(f"gpushim_kernel_{location}"):
            location = f"gpushim_kernel_{location}"
        condition = f" if {' && '.join(tests)}" if tests else ""
        try:
            gdb.execute(f"with breakpoint pending on -- break {location}{condition}")
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


class Catch(gdb.Command):
    """Stop at the line of each report of the checker, and of each fault of a kernel.
Usage: gpushim catch

A fault is a trap, a failed assertion, or a barrier or warp operation that cannot complete."""

    FUNCTIONS = ("gpushim__report_made", "gpushim__fault_made")

    def __init__(self) -> None:
        super().__init__("gpushim catch", gdb.COMMAND_BREAKPOINTS, gdb.COMPLETE_NONE)

    def invoke(self, argument: str, from_tty: bool) -> None:
        for function in self.FUNCTIONS:
            if all(point.location != function for point in gdb.breakpoints()):
                gdb.execute(f"with breakpoint pending on -- break {function}", to_string=True)
                gdb.breakpoints()[-1].silent = True
        print("Reports and faults will stop the program.")


# ---- Expressions --------------------------------------------------------------------------------


def index_type() -> gdb.Type:
    for name in "gpushim_dim3", "uint3":
        with contextlib.suppress(gdb.error):
            return gdb.lookup_type(name)
    return gdb.lookup_type("unsigned int").array(2)


class Index(gdb.Function):
    """CUDA's variable of this name, for the running thread."""

    visited: Optional[Dim3] = None  # by `gpushim thread`

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def invoke(self, *arguments: gdb.Value) -> gdb.Value:
        index = self.name == "threadIdx" and self.visited or current_block().index(self.name)
        return gdb.Value(struct.pack("3I", *index), index_type())  # type: ignore


class Is(gdb.Function):
    """$gpushim_is("block", X, Y, Z) is whether that block is running. "thread" is alike."""

    def __init__(self) -> None:
        super().__init__("gpushim_is")

    def invoke(self, *arguments: gdb.Value) -> bool:
        what, *index = arguments
        block = Block.find()
        return block is not None and block.index(f"{what.string()}Idx") == tuple(map(int, index))


class SharedArray:
    """GPUSHIM_SHARED declares a constant pointer to the first element. This shows them all."""

    def __init__(self, array: gdb.Value) -> None:
        self.array = array

    def to_string(self) -> gdb.Value:
        return self.array


def as_shared_array(value: gdb.Value) -> Optional[SharedArray]:
    pointer = value.type.strip_typedefs()
    if pointer.code != gdb.TYPE_CODE_PTR or pointer != pointer.const() or value.is_optimized_out:
        return None
    block, element = Block.find(), pointer.target()
    count = block.shared_bytes_at(int(value)) // element.sizeof if block and element.sizeof else 0
    if not count:
        return None
    return SharedArray(value.cast(element.array(count - 1).pointer()).dereference())


# ---- Stops --------------------------------------------------------------------------------------


class Announcer:
    """Says which thread has stopped whenever that changes, and shows what `gpushim catch` got."""

    def __init__(self) -> None:
        self.last = ""

    def __call__(self, event: object) -> None:
        points = getattr(event, "breakpoints", [])
        caught = any(point.location in Catch.FUNCTIONS for point in points)
        frame = gdb.newest_frame()
        if caught:
            text = frame.read_register(FIRST_ARGUMENT[frame.architecture().name()])
            print(text_at(int(text)).rstrip())
        now = str(Block.find() or "")
        if now and (points or now != self.last):
            print(f"[{now}]")
        self.last = now
        frame_filter.enabled = caught  # any filter changes how frames are printed
        if caught and not is_ours(users_frame(frame)):  # the thread may have returned
            users_frame(frame).select()
            gdb.execute("frame")


visit = Visit()
frame_filter = UsersFrameFirst()
gdb.frame_filters[frame_filter.name] = frame_filter  # type: ignore
gdb.unwinder.register_unwinder(None, visit, replace=True)
gdb.pretty_printers.append(as_shared_array)  # type: ignore
gdb.events.stop.connect(Announcer())
gdb.events.new_objfile.connect(lambda event: layout.clear())
for make in Where, Threads, Thread, Break, Catch, Is:
    make()
for variable in "threadIdx", "blockIdx", "blockDim", "gridDim":
    Index(variable)

# `step` is to pass over a barrier or an atomic, as it would over any other operator.
gdb.execute("skip -rfunction ^gpushim__", to_string=True)
gdb.execute("skip -gfile gpushim/detail/*.h", to_string=True)
gdb.execute("skip -gfile gpushim_cuda/*.h", to_string=True)
