"""Random trees of structured ops, with reshapes, slices, pads and concatenations between them."""

import math
from random import Random

from passes.programs import Program, shaped

SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 13, 17]
ELEMENTS = ["f32", "f32", "f32", "f64", "i32", "i32", "i64", "i8", "i1"]
FLOAT_COMBINERS = ["addf", "addf", "addf", "maximumf", "minimumf", "maxnumf"]
INTEGER_COMBINERS = ["addi", "addi", "muli", "maxsi", "minsi", "maxui", "minui", "andi", "xori"]


class Structured(Program):
    def __init__(self, seed, *, scheduled=False, kind="tensor", sizes=SIZES, points=150):
        super().__init__()
        self.random, self.scheduled, self.kind = Random(seed), scheduled, kind
        self.sizes, self.points = [*sizes, 0] if seed % 8 == 7 else sizes, points
        self.element = self.random.choice(ELEMENTS)
        self.is_float = self.element[0] == "f"
        self.tensors = []

    def text(self, depth):
        shape = self.more_loops([], self.random.choice([0, 1, 2, 2, 2, 3]))
        results = self.generic(shape, depth, outputs=self.random.choice([1, 1, 1, 2]))
        if self.kind == "memref":
            return self.returning([])
        return self.returning([*results, *self.random.sample(self.tensors, self.chance(0.3))])

    def chance(self, probability):
        return self.random.random() < probability

    def type(self, shape):
        return shaped(shape, self.element, self.kind)

    def more_loops(self, extents, count):
        extents = list(extents)
        for _ in range(count):
            room = max(self.points // max(math.prod(extents), 1), 2)
            extents.append(self.random.choice([size for size in self.sizes if size <= room]))
        return extents

    def constant(self, number):
        literal = float(number) if self.is_float else number % 2 if self.element == "i1" else number
        return self.value(f"arith.constant {literal} : {self.element}", self.element)

    def empty(self, shape):
        return self.value(f"tensor.empty() : {self.type(shape)}", self.type(shape))

    def tensor(self, shape, depth):
        alike = [value for value in self.tensors if self.types[value] == self.type(shape)]
        if self.kind == "memref":
            return self.argument(self.type(shape))
        if alike and self.chance(0.3):
            return self.random.choice(alike)
        makers = [self.given, self.given, self.weights, self.filled]
        if depth > 0 and math.prod(shape) <= 2 * self.points:
            makers = [self.given, self.reshaped, self.sliced, *[self.computed] * 5]
            makers += [self.padded, self.joined] if shape else []
        self.tensors.append(self.random.choice(makers)(shape, depth - 1))
        return self.tensors[-1]

    def given(self, shape, depth):
        return self.argument(self.type(shape))

    def computed(self, shape, depth):
        return self.generic(shape, depth)[0]

    def weights(self, shape, depth):
        if 0 in shape:
            return self.given(shape, depth)

        def literal(shape):
            if shape:
                return f"[{', '.join(literal(shape[1:]) for _ in range(shape[0]))}]"
            number = self.random.randrange(2 if self.element == "i1" else 4)
            return str(float(number) if self.is_float else number)

        type = self.type(shape)
        return self.value(f"arith.constant dense<{literal(shape)}> : {type}", type)

    def filled(self, shape, depth=0):
        ins, outs = self.typed([self.constant(1)]), self.typed([self.empty(shape)])
        type = self.type(shape)
        return self.value(f"linalg.fill ins({ins}) outs({outs}) -> {type}", type)

    def reshaped(self, shape, depth):
        if not shape:
            return self.computed(shape, depth)
        type = self.type(shape)
        if len(shape) > 1 and self.chance(0.5):
            source = self.tensor([shape[0] * shape[1], *shape[2:]], depth + 1)
            groups = [[0, 1], *([axis] for axis in range(2, len(shape)))]
            text = f"tensor.expand_shape {source} {groups} output_shape {list(shape)}"
        else:
            factor = self.random.choice([f for f in (1, 2, 3, 4) if shape[0] % f == 0])
            source = self.tensor([factor, shape[0] // factor, *shape[1:]], depth + 1)
            groups = [[0, 1], *([axis + 1] for axis in range(1, len(shape)))]
            text = f"tensor.collapse_shape {source} {groups}"
        return self.value(f"{text} : {self.types[source]} into {type}", type)

    def sliced(self, shape, depth):
        if 0 in shape:
            return self.given(shape, depth)
        offsets = [self.random.choice([0, 0, 1]) for _ in shape]
        strides = [self.random.choice([1, 1, 1, 2]) for _ in shape]
        whole = [o + n * s for o, n, s in zip(offsets, shape, strides, strict=True)]
        source, type = self.tensor(whole, depth), self.type(shape)
        box = f"{offsets} {list(shape)} {strides}"
        return self.value(
            f"tensor.extract_slice {source}{box} : {self.types[source]} to {type}", type
        )

    def padded(self, shape, depth):
        low = [self.random.randint(0, min(size, 1)) for size in shape]
        high = [self.random.randint(0, min(n - a, 2)) for n, a in zip(shape, low, strict=True)]
        inner = [n - a - b for n, a, b in zip(shape, low, high, strict=True)]
        source, value, type = self.tensor(inner, depth), self.constant(3), self.type(shape)
        places = self.declared([self.name("index") for _ in shape])
        body = f"^bb0({places}):\ntensor.yield {self.typed([value])}"
        text = f"tensor.pad {source} low{low} high{high} {{\n{body}\n}}"
        return self.value(f"{text} : {self.types[source]} to {type}", type)

    def joined(self, shape, depth):
        axis = self.random.randrange(len(shape))
        cut, type = self.random.randint(0, shape[axis]), self.type(shape)
        parts = [
            self.tensor([*shape[:axis], size, *shape[axis + 1 :]], depth)
            for size in (cut, shape[axis] - cut)
        ]
        text = f"tensor.concat dim({axis}) {', '.join(parts)}"
        return self.value(f"{text} : ({self.types_of(parts)}) -> {type}", type)

    def access(self, extents):
        """Indices in terms of the loops, and a shape that holds them."""
        count = len(extents)
        if self.chance(0.4):
            return [f"d{loop}" for loop in range(count)], extents
        loops = self.random.sample(range(count), self.random.randint(max(count - 2, 0), count))
        axes = []
        for loop in sorted(loops) if self.chance(0.6) else loops:
            other, size = self.random.randrange(count), extents[loop]
            odd = [
                (f"d{loop} * 2 + 1", 2 * size + 1),
                (f"d{loop} + d{other}", size + extents[other]),
                (f"d{loop} * 2 + d{other}", 2 * size + extents[other]),
                (f"{size} - d{loop}", size + 1),
                (f"d{loop} floordiv 2", size // 2 + 1),
                (f"d{loop} mod 4", 4),
                ("1", 2),
            ]
            axes.append(self.random.choice(odd) if self.chance(0.2) else (f"d{loop}", size))
        return [index for index, _ in axes], [size for _, size in axes]

    def generic(self, shape, depth, outputs=1):
        random, rank = self.random, len(shape)
        sizes = self.more_loops(shape, random.choice([0, 0, 0, 1, 1, 1, 2]))
        count = len(sizes)
        loops = random.sample(range(count), count) if self.chance(0.25) else list(range(count))
        extents = [sizes[loops.index(loop)] for loop in range(count)]
        reduced = sorted(loops[rank:])
        reads = [self.access(extents) for _ in range(random.choice([0, 1, 1, 2, 2]))]
        if any(all(f"d{loop}" not in at for at, _ in reads) for loop in reduced):
            spanned = [loop for loop in range(count) if loop in reduced or self.chance(0.6)]
            reads.append(([f"d{loop}" for loop in spanned], [extents[loop] for loop in spanned]))
        ins = [self.tensor(sizes, depth) for _, sizes in reads]
        updates = bool(reduced) or self.chance(0.15)
        if self.kind == "memref" or (updates and self.chance(0.3)):
            outs = [self.tensor(shape, depth) for _ in range(outputs)]
        else:
            outs = [self.filled(shape) if updates else self.empty(shape) for _ in range(outputs)]
        table = self.argument(self.type([max(extents) + 4])) if count and self.chance(0.15) else ""

        dims = ", ".join(f"d{loop}" for loop in range(count))
        places = [*(at for at, _ in reads), *[[f"d{loop}" for loop in loops[:rank]]] * outputs]
        maps = ", ".join(f"affine_map<({dims}) -> ({', '.join(at)})>" for at in places)
        kinds = ", ".join('"reduction"' if i in reduced else '"parallel"' for i in range(count))
        results = [self.name(self.type(shape)) for _ in outs if self.kind == "tensor"]
        schedule = self.schedule(count, reduced, places[: len(ins)]) if self.scheduled else ""
        elements = [self.name(self.element) for _ in (*ins, *outs)]
        self.lines += [
            f"{', '.join(results)} = " * bool(results) + "linalg.generic",
            f"{{indexing_maps = [{maps}], iterator_types = [{kinds}]}}",
            f"ins({self.typed(ins)}) " * bool(ins) + f"outs({self.typed(outs)}) {schedule} {{",
            f"^bb0({self.declared(elements)}):",
        ]
        terms = [self.term(elements[: len(ins)], count, table) for _ in outs]
        if updates:
            # A schedule may interleave several reduction loops, which only some updates survive.
            may_be_ordered = len(reduced) < 2 or not self.scheduled
            pairs = zip(elements[len(ins) :], terms, strict=True)
            terms = [self.update(total, term, may_be_ordered) for total, term in pairs]
        self.lines.append(f"linalg.yield {self.typed(terms)}\n}}")
        self.lines.append(f"-> ({self.types_of(results)})" * bool(results))
        self.tensors += results
        return results

    def binary(self, name, lhs, rhs):
        return self.value(f"arith.{name} {lhs}, {rhs} : {self.element}", self.element)

    def clamped(self, value):
        below = self.binary("minimumf", value, self.constant(5))
        return self.binary("maximumf", below, self.constant(-5))

    def term(self, elements, loops, table):
        values = list(elements)
        if loops and (table or self.chance(0.2)):
            at = self.value(f"linalg.index {self.random.randrange(loops)} : index", "index")
            if self.chance(0.4):
                shift = self.random.choice(["d0 + 3", "d0 floordiv 2", "d0 mod 3"])
                at = self.value(f"affine.apply affine_map<(d0) -> ({shift})>({at})", "index")
            values.append(self.read(table, at) if table else self.from_index(at))
        term, *others = values or [self.constant(2)]
        for other in others:
            name = self.random.choice(["add", "sub", "mul", "mul"]) + "fi"[not self.is_float]
            pair = map(self.clamped, (term, other)) if name == "mulf" else (term, other)
            term = self.binary(name, *pair)
        return term

    def read(self, table, at):
        load = "tensor.extract" if self.kind == "tensor" else "memref.load"
        return self.value(f"{load} {table}[{at}] : {self.types[table]}", self.element)

    def from_index(self, at):
        integer = "i32" if self.is_float else self.element
        value = self.value(f"arith.index_cast {at} : index to {integer}", integer)
        if self.is_float:
            value = self.value(f"arith.sitofp {value} : i32 to {self.element}", self.element)
        return value

    def update(self, total, term, may_be_ordered):
        if may_be_ordered and self.chance(0.2):
            return self.binary("subf" if self.is_float else "subi", term, total)
        combiner = self.random.choice(FLOAT_COMBINERS if self.is_float else INTEGER_COMBINERS)
        return self.binary(combiner, total, term)

    def schedule(self, count, reduced, reads):
        random, levels = self.random, []
        kinds = [kind for kind in ("parallel", "cache", "cache") if self.chance(0.35)]
        for kind in [*kinds, "register"] if self.chance(0.85) else kinds:
            whole = reduced if kind == "parallel" or self.chance(0.5) else ()
            sizes = [0 if i in whole else random.choice([0, 1, 2, 3, 4, 8]) for i in range(count)]
            order = random.sample(range(count), random.randint(0, count))
            levels.append(f'{{kind = "{kind}", sizes = {sizes}, order = {order}}}')
        lane_loop = random.randrange(max(count, 1))
        entries = [
            f"levels = [{', '.join(levels)}]",
            f"depth = {random.choice([0, 0, 1, 2, 5])}",
            f"lanes = {random.choice([0, 1, 2, 4, 4, 8] if count else [0, 1])}",
            f"lane_loop = {lane_loop}",
            f"unroll = {[random.choice([1, 1, 2, 3, 4, 8]) for _ in reduced]}",
        ]
        packable = [
            position
            for position, at in enumerate(reads)
            if f"d{lane_loop}" in at and len(set(at) & {f"d{i}" for i in range(count)}) == len(at)
        ]
        if packable and self.chance(0.5):
            entries += [f"packed_input = {packable[-1]}", f"panel = {random.choice([2, 4, 8])}"]
        return f"attrs = {{irkit.schedule = {{{', '.join(entries)}}}}}"
