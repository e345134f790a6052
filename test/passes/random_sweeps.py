"""Random graphs of elementwise ops and reductions that share their values, as those of norms do."""

from random import Random

from passes.programs import Program, shaped


class Sweeps(Program):
    """All values are integers, so that any order of summing gives the same bits."""

    def __init__(self, seed, lengths=(2, 3, 3, 4, 5, 8, 10, 17, 19)):
        super().__init__()
        self.random = Random(seed)
        rank = self.random.choice([1, 2, 2, 2, 3, 3])
        self.extents = [self.random.choice(lengths) for _ in range(rank)]
        self.all = tuple(range(rank))
        self.axes = {}  # for each tensor, the loops that index it

    def text(self):
        self.given(self.all)
        for _ in range(self.random.randint(3, 9)):
            self.random.choice([self.combined, self.combined, self.reduced])()
        made = [value for value in self.axes if value not in self.arguments]
        kept = [value for value in made[:-1] if self.random.random() < 0.25]
        return self.returning([made[-1], *kept])

    def type(self, axes):
        return shaped([self.extents[axis] for axis in axes], "i32")

    def given(self, axes):
        self.axes[value := self.argument(self.type(axes))] = axes
        return value

    def some_axes(self):
        return self.random.choice([self.all[:-1], self.all[:-1], self.all[-1:], self.all[::2], ()])

    def operand(self, *, whole):
        if self.random.random() < 0.2:
            return self.given(self.all if whole else self.some_axes())
        known = [value for value, axes in self.axes.items() if axes == self.all or not whole]
        return self.random.choice(known[-4:])

    def combined(self):
        inputs = [self.operand(whole=True), self.operand(whole=False)]
        op = self.random.choice(["addi", "subi", "muli", "maxsi"])
        blank = self.value(f"tensor.empty() : {self.type(self.all)}", self.type(self.all))
        self.generic(inputs, blank, self.all, f"%r = arith.{op} %a0, %a1 : i32")

    def reduced(self):
        axes, op = self.some_axes(), self.random.choice(["addi", "addi", "maxsi"])
        type, start = self.type(axes), self.value("arith.constant 1 : i32", "i32")
        blank = self.value(f"tensor.empty() : {type}", type)
        filled = self.value(
            f"linalg.fill ins({start} : i32) outs({blank} : {type}) -> {type}", type
        )
        self.generic([self.operand(whole=True)], filled, axes, f"%r = arith.{op} %a1, %a0 : i32")

    def generic(self, inputs, output, axes, body):
        order = [*axes, *(axis for axis in self.all if axis not in axes)]
        loops = ", ".join(f"d{axis}" for axis in order)
        indices = (", ".join(f"d{i}" for i in each) for each in (*map(self.axes.get, inputs), axes))
        maps = ", ".join(f"affine_map<({loops}) -> ({each})>" for each in indices)
        kinds = ", ".join('"parallel"' if axis in axes else '"reduction"' for axis in order)
        elements = ", ".join(f"%a{i}: i32" for i in range(len(inputs) + 1))
        result = self.value(
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
            f" ins({self.typed(inputs)}) outs({self.typed([output])})"
            f" {{ ^bb0({elements}): {body} linalg.yield %r : i32 }} -> {self.type(axes)}",
            self.type(axes),
        )
        self.axes[result] = axes
