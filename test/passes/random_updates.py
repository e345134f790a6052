"""Random programs that update tensors and go on using the old ones, in loops and branches."""

from contextlib import contextmanager
from random import Random

from passes.programs import Program, shaped

WHOLE, PART, ROW = shaped([4, 4], "i32"), shaped([2, 4], "i32"), shaped([4], "i32")
SIZES = {PART: "[2, 4]", ROW: "[1, 4]"}


class Updates(Program):
    def __init__(self, seed):
        super().__init__()
        self.random, self.depth = Random(seed), 0
        self.c = [self.value(f"arith.constant {n} : index", "index") for n in range(4)]
        self.offsets = ["0", "2", self.c[1]]
        self.live = [self.argument(type) for type in (WHOLE, WHOLE, PART, ROW)]
        for type in (WHOLE, PART, ROW):
            self.live += self.compute(type, self.value(f"tensor.empty() : {type}", type))

    def text(self):
        self.steps(self.random.randint(3, 9))
        return self.returning([self.pick() for _ in range(self.random.randint(1, 4))])

    def pick(self, type=None):
        """A tensor in scope, most often a recent one."""
        choices = [value for value in self.live if type in (None, self.types[value])]
        return choices[-1 - int(self.random.expovariate(0.6)) % len(choices)]

    def steps(self, count):
        simple = [self.compute, self.compute, self.extract, self.insert, self.update_slice]
        simple += [self.update_slice, self.set_element, self.reshape, self.concat, self.two_results]
        nested = [self.for_, self.for_, self.if_, self.while_, self.forall]
        for _ in range(count):
            made = self.random.choice(simple + nested * (self.depth < 2))()
            self.live += made

    def results(self, types, text):
        names = [self.name(type) for type in types]
        self.lines.append(f"{', '.join(names)} = {text}")
        return names

    def compute(self, type=None, blank=None, dests=None):
        type = type or self.random.choice([WHOLE, PART, ROW])
        outs, source = dests or [blank or self.pick(type)], self.pick(type)
        dims = "d0" if type == ROW else "d0, d1"
        flips = {WHOLE: "d1, d0", PART: "d0, 3 - d1", ROW: "3 - d0"}
        places = [self.random.choice([dims, flips[type]]), *[dims] * len(outs)]
        maps = ", ".join(f"affine_map<({dims}) -> ({at})>" for at in places)
        kinds = ", ".join(['"parallel"'] * dims.count("d"))
        x, *olds = (self.name("i32") for _ in places)
        results = self.results(
            [type] * len(outs),
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} "
            f"ins({self.typed([source])}) outs({self.typed(outs)}) {{\n"
            f"^bb0({self.declared([x, *olds])}):",
        )
        news = []
        for old in olds:
            term = self.value(f"arith.constant {self.random.randrange(1, 1000)} : i32", "i32")
            terms = [x] if blank else self.random.choice([[x], [x, old], [x, old, self.element()]])
            for other in terms:
                term = self.value(f"arith.subi {other}, {term} : i32", "i32")
            news.append(term)
        self.lines.append(f"linalg.yield {self.typed(news)}\n}} -> ({self.types_of(results)})")
        return results

    def two_results(self):
        type = self.random.choice([WHOLE, PART, ROW])
        return self.compute(type, dests=[self.pick(type), self.pick(type)])

    def place(self, tensor):
        at = self.random.choices(self.c[:2], k=1 if self.types[tensor] == ROW else 2)
        return f"{tensor}[{', '.join(at)}] : {self.types[tensor]}"

    def element(self):
        return self.value(f"tensor.extract {self.place(self.pick())}", "i32")

    def set_element(self):
        dest = self.pick()
        text = f"tensor.insert {self.element()} into {self.place(dest)}"
        return [self.value(text, self.types[dest])]

    def box(self, type):
        return f"[{self.random.choice(self.offsets)}, 0] {SIZES[type]} [1, 1]"

    def extract(self, type=None, whole=None, box=None):
        type = type or self.random.choice([PART, ROW])
        whole, box = whole or self.pick(WHOLE), box or self.box(type)
        return [self.value(f"tensor.extract_slice {whole}{box} : {WHOLE} to {type}", type)]

    def insert(self, part=None, whole=None, box=None):
        part = part or self.pick(self.random.choice([PART, ROW]))
        whole, box = whole or self.pick(WHOLE), box or self.box(self.types[part])
        text = f"tensor.insert_slice {part} into {whole}{box} : {self.types[part]} into {WHOLE}"
        return [self.value(text, WHOLE)]

    def update_slice(self):
        """What tiling makes, but with other steps in between."""
        type, whole = self.random.choice([PART, ROW]), self.pick(WHOLE)
        box = self.box(type)
        old = self.extract(type, whole, box)
        self.live += old
        self.steps(self.random.choice([0, 0, 1]))
        self.live += self.compute(type, dests=old)
        self.steps(self.random.choice([0, 0, 1]))
        return self.insert(self.pick(type), self.random.choice([whole, self.pick(WHOLE)]), box)

    def reshape(self):
        type = self.random.choice([WHOLE, PART])
        shape, flat = ([4, 4], "tensor<16xi32>") if type == WHOLE else ([2, 4], "tensor<8xi32>")
        line = self.value(
            f"tensor.collapse_shape {self.pick(type)} [[0, 1]] : {type} into {flat}", flat
        )
        text = f"tensor.expand_shape {line} [[0, 1]] output_shape {shape} : {flat} into {type}"
        return [self.value(text, type)]

    def concat(self):
        parts = f"{self.pick(PART)}, {self.pick(PART)} : ({PART}, {PART})"
        return [self.value(f"tensor.concat dim(0) {parts} -> {WHOLE}", WHOLE)]

    @contextmanager
    def scope(self, arguments=(), counter=None):
        live, offsets = self.live, self.offsets
        self.live, self.offsets = [*live, *arguments], offsets + [counter] * (3 if counter else 0)
        self.depth += 1
        self.steps(self.random.randint(0, 3))
        yield
        self.live, self.offsets = live, offsets
        self.depth -= 1

    def carried(self):
        inits = [self.pick() for _ in range(self.random.randint(1, 3))]
        types = [self.types[init] for init in inits]
        names = [self.name(type) for type in types]
        return types, names, ", ".join(map(" = ".join, zip(names, inits, strict=True)))

    def for_(self):
        (types, names, inits), counter = self.carried(), self.name("index")
        bounds = f"{self.c[0]} to {self.c[self.random.choice([0, 2, 3, 3])]} step {self.c[1]}"
        text = f"loop.for {counter} = {bounds} iter_args({inits}) -> ({', '.join(types)}) {{"
        results = self.results(types, text)
        with self.scope(names, counter):
            self.lines.append(f"loop.yield {self.typed([self.pick(t) for t in types])}\n}}")
        return results

    def if_(self):
        types = self.carried()[0]
        test = self.value(f"arith.cmpi slt, {self.element()}, {self.element()} : i32", "i1")
        results = self.results(types, f"loop.if {test} -> ({', '.join(types)}) {{")
        for end in ("} else {", "}"):
            with self.scope():
                self.lines.append(f"loop.yield {self.typed([self.pick(t) for t in types])}\n{end}")
        return results

    def while_(self):
        (types, names, inits), counter = self.carried(), self.name("index")
        passed = [self.name(type) for type in ("index", *self.carried()[0])]
        signature = f"(index, {', '.join(types)}) -> ({self.types_of(passed)})"
        text = f"loop.while ({counter} = {self.c[0]}, {inits}) : {signature} {{"
        results = self.results([self.types[value] for value in passed], text)
        with self.scope(names, counter):
            test = self.value(f"arith.cmpi slt, {counter}, {self.c[2]} : index", "i1")
            values = [counter, *(self.pick(self.types[value]) for value in passed[1:])]
            self.lines.append(f"loop.condition({test}) {self.typed(values)}\n}} do {{")
        self.lines.append(f"^bb0({self.declared(passed)}):")
        with self.scope(passed[1:], passed[0]):
            following = self.value(f"arith.addi {passed[0]}, {self.c[1]} : index", "index")
            self.lines.append(f"loop.yield {self.typed([following, *map(self.pick, types)])}\n}}")
        return results[1:]

    def forall(self):
        counter, shared = self.name("index"), self.name(WHOLE)
        text = f"loop.forall ({counter}) in (3) shared_outs({shared} = {self.pick(WHOLE)})"
        results = self.results([WHOLE], f"{text} -> ({WHOLE}) {{")
        box = f"[{counter}, 0] [1, 4] [1, 1]"
        with self.scope(self.extract(ROW, shared, box), counter):
            insertion = f"{self.pick(ROW)} into {shared}{box} : {ROW} into {WHOLE}"
            self.lines.append(
                f"loop.forall.in_parallel {{\ntensor.parallel_insert_slice {insertion}\n}}\n}}"
            )
        return results
