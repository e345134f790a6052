// The difference between two listings, by patience diff: lines that stand once on both sides are
// matched first, and the gaps between them in the same way. It takes near-linear time.

// For each line of `after`, the line of `before` that it is, or -1.
function matchLines(before, after) {
  const matches = new Int32Array(after.length).fill(-1);
  const pending = [[0, before.length, 0, after.length]];
  while (pending.length) {
    let [a, aEnd, b, bEnd] = pending.pop();
    while (a < aEnd && b < bEnd && before[a] === after[b]) matches[b++] = a++;
    while (a < aEnd && b < bEnd && before[aEnd - 1] === after[bEnd - 1]) matches[--bEnd] = --aEnd;
    const left = uniqueLines(before, a, aEnd);
    const pairs = [...uniqueLines(after, b, bEnd)]
      .filter(([line, at]) => at >= 0 && left.get(line) >= 0)
      .map(([line, at]) => [left.get(line), at]);
    const anchors = longestRising(pairs);
    for (const [i, j] of anchors) {
      matches[j] = i;
      pending.push([a, i, b, j]);
      [a, b] = [i + 1, j + 1];
    }
    if (anchors.length) pending.push([a, aEnd, b, bEnd]);
  }
  return matches;
}

// The place of each line in a range, or -1 if it has several.
function uniqueLines(lines, start, end) {
  const places = new Map();
  for (let at = start; at < end; at++) places.set(lines[at], places.has(lines[at]) ? -1 : at);
  return places;
}

// The longest run of pairs whose first numbers rise.
function longestRising(pairs) {
  const tops = [];
  for (const pair of pairs) {
    let [low, high] = [0, tops.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (tops[middle].pair[0] < pair[0]) low = middle + 1;
      else high = middle;
    }
    tops[low] = { pair, previous: tops[low - 1] };
  }
  const run = [];
  for (let top = tops.at(-1); top; top = top.previous) run.push(top.pair);
  return run.reverse();
}

// One new value renumbers all that follow, which is no change worth showing.
function withoutNumbers(line) {
  return line.replace(/(%(?:arg|cst_?)?|#map)\d*/g, "$1");
}

// Rows that have both sides' lines, marked "added" or "removed" where they differ.
function diffRows(before, after) {
  const matches = matchLines(...[before, after].map((rows) => rows.map((row) => withoutNumbers(row.text))));
  const merged = [];
  let [a, b] = [0, 0];
  for (let end = 0; end <= after.length; end++) {
    const match = end < after.length ? matches[end] : before.length;
    if (match < 0) continue;
    for (; a < match; a++) merged.push({ ...before[a], number: "", change: "removed" });
    for (; b < end; b++) merged.push({ ...after[b], change: "added" });
    if (end < after.length) merged.push(after[end]);
    [a, b] = [match + 1, end + 1];
  }
  return merged;
}
