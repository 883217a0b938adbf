// An instruction as people type or paste it, boiled down to what tells forms apart.
// The command line does the same in codegen's `spelling.rs`.
/* exported spellingOf, unconditional, fit */

const CONDITIONS = "eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le|al|nv";
const CONDITION = new RegExp(`^(${CONDITIONS}|any|none|first|last)$`);
/** What a disassembler puts before an instruction: its address and its encoding. */
const LISTING_PREFIX = /^\s*(=>\s*)?((0x)?[0-9a-f]+( <.*?>)?:\s+(([0-9a-f]{2} ){4}|([0-9a-f]{4} ){1,2}\s)?)?\s*([0-9a-f]{8}\s)?/;

/** @param {string} token */
function classOf(token) {
  const register = token.match(/^([wxrbhsdqvzp])(?:[0-9]+|zr)(\..*)?$/);
  if (register) {
    return register[1].replace("r", "x") + (register[2] ?? "");
  } else if (/^(sp|lr|fp|ip|pc|wsp)$/.test(token)) {
    return token === "wsp" ? "w" : "x";
  }
  return CONDITION.test(token) ? "cond" : /^[-0-9]/.test(token) ? "#" : token;
}

/**
 * @param {string} line
 * @returns {Spelling}
 */
function spellingOf(line) {
  const bare = line.toLowerCase().replace(LISTING_PREFIX, "").replace(/(\/\/|;|\s@).*/, "").replace(/\b(0x)?[0-9a-f]+ <.*>/, "#0");
  const [word, ...operands] = bare.trim().split(/\s+/);
  const [name = "", dotted = ""] = word.split(".").filter((part) => part !== "w" && part !== "n");
  const [mnemonic, suffix] = name.startsWith("b") && CONDITION.test(name.slice(1)) ? ["b", name.slice(1)] : [name, dotted];
  const shape = (operands.join(" ").match(/[a-z][a-z0-9]*(\.[a-z0-9]+)?|-?[0-9][0-9a-fx.]*|[[\]{}!]/g) ?? []).map(classOf);
  // An offset may be left out, and makes no other form.
  if (shape.slice(-2).join("") === "#]" && !shape.some((it) => it.includes("."))) {
    shape.splice(-2, 1);
  }
  return { mnemonic, suffix: CONDITION.test(suffix) ? "cond" : suffix, shape };
}

/**
 * The same without AArch32's condition.
 * @param {Spelling} typed
 */
function unconditional(typed) {
  return { ...typed, mnemonic: typed.mnemonic.replace(new RegExp(`(?<=.)(${CONDITIONS})$`), "") };
}

/**
 * Higher for each operand that the two start with in common, and highest if they have all. It is -1
 * for another instruction.
 * @param {Spelling} typed
 * @param {Spelling} other
 */
function fit({ mnemonic, suffix, shape }, other) {
  const hasSuffix = !suffix || other.suffix === suffix || other.shape.some((it) => it.endsWith(`.${suffix}`));
  if (mnemonic !== other.mnemonic || !hasSuffix) {
    return -1;
  }
  const unlike = shape.findIndex((own, place) => own !== other.shape[place] && own !== other.shape[place]?.split(".")[0]);
  const common = unlike < 0 ? shape.length : unlike;
  const isWhole = common > 0 && unlike < 0 && common === other.shape.length && Boolean(suffix || !other.suffix);
  return common > 0 || shape.length === 0 ? common + Number(isWhole) : -1;
}
