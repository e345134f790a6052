// Colouring one line of IR or of C.

const C_TOKENS = tokenPattern({
  comment: /\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\* .*/,
  string: /"(?:[^"\\]|\\.)*"/,
  keyword: /^\s*#\s*\w+|\b(?:if|else|for|while|return|goto|break|static|const|struct|typedef)\b/,
  type: /\b(?:void|bool|int|float|double|char|unsigned|[fiu]\d+(?:x\d+)?|\w+_t)\b/,
  operation: /\b\w+(?=\()/,
});

function tokenPattern(kinds) {
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern.source ?? pattern})`);
  return new RegExp(groups.join("|"), "g");
}

function highlighted(line, tokens) {
  const pieces = [];
  let end = 0;
  for (const match of line.matchAll(tokens)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    pieces.push(line.slice(end, match.index), html("span", { class: kind }, match[0]));
    end = match.index + match[0].length;
  }
  return [...pieces, line.slice(end)];
}
