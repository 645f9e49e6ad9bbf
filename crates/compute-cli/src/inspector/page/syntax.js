// Light colouring of WGSL and YAML, a line at a time.

/** @typedef {{ start: number, end: number, kind: string }} Token */

const KEYWORDS =
  "alias|break|case|const|const_assert|continue|continuing|default|diagnostic|discard|else|enable|" +
  "fn|for|if|let|loop|override|requires|return|struct|switch|var|while";
const TYPES =
  "bool|f16|f32|i32|u32|vec[234][fhiu]?|mat[234]x[234][fh]?|array|atomic|ptr|sampler|" +
  "sampler_comparison|texture_\\w+|acceleration_structure|ray_query";

const WGSL = new RegExp(
  [
    "(?<comment>//.*)",
    "(?<block>/\\*)",
    '(?<string>"[^"]*")',
    "(?<attribute>[@#]\\w+)",
    `(?<keyword>(?:${KEYWORDS})\\b)`,
    `(?<type>(?:${TYPES})\\b)`,
    "(?<literal>(?:true|false)\\b|\\.?\\d(?:[eEpP][+-]\\d|[\\w.])*)",
    "[\\p{L}_][\\p{L}\\p{N}_]*",
  ].join("|"),
  "gu",
);

const YAML =
  /(?<comment>(?<!\S)#.*)|(?<string>"[^"]*"|'[^']*')|(?<type>\w+(?=:(?:\s|$)))|(?<literal>(?:true|false)\b|-?\d[\w.]*)|\w+/g;

/**
 * @param {string} line
 * @param {"wgsl" | "yaml"} language
 * @param {number} depth How many block comments are open where the line starts.
 */
export function tokens(line, language, depth) {
  const pattern = language === "yaml" ? YAML : WGSL;
  /** @type {Token[]} */
  const found = [];
  pattern.lastIndex = depth ? skipComment(line, 0, depth).end : 0;
  if (depth) found.push({ start: 0, end: pattern.lastIndex, kind: "comment" });
  for (let match; (match = pattern.exec(line));) {
    const groups = match.groups ?? {};
    const kind = Object.keys(groups).find((name) => groups[name]);
    if (kind === "block") pattern.lastIndex = skipComment(line, pattern.lastIndex, 1).end;
    if (kind)
      found.push({
        start: match.index,
        end: pattern.lastIndex,
        kind: kind === "block" ? "comment" : kind,
      });
  }
  return found;
}

/**
 * How many of WGSL's nesting block comments are open where each line starts.
 * @param {string[]} lines
 */
export function commentDepths(lines) {
  const depths = new Uint32Array(lines.length);
  const opening = /\/[/*]/g;
  let depth = 0;
  lines.forEach((line, i) => {
    depths[i] = depth;
    for (let end = 0; end < line.length;) {
      if (!depth) {
        opening.lastIndex = end;
        if (opening.exec(line)?.[0] !== "/*") break;
        [end, depth] = [opening.lastIndex, 1];
      }
      ({ end, depth } = skipComment(line, end, depth));
    }
  });
  return depths;
}

const DELIMITER = /\/\*|\*\//g;

/**
 * Where the open comments close, or the line's end and how many stay open.
 * @param {string} line
 * @param {number} from
 * @param {number} depth
 */
function skipComment(line, from, depth) {
  DELIMITER.lastIndex = from;
  for (let match; depth && (match = DELIMITER.exec(line));) depth += match[0] === "/*" ? 1 : -1;
  return { end: depth ? line.length : DELIMITER.lastIndex, depth };
}
