/** Proves that one pattern accepts all that another does, by running both automata on every kind of text at once. */
import { uniqueBy } from '../../lists.ts';
import { compileRegexp } from './regexp.ts';

/** An instruction of a compiled pattern, as in Go's regexp/syntax, which re2js follows. */
type Instruction = {
  readonly op: number;
  readonly out: number;
  readonly arg: number;
  readonly runes: ArrayLike<number>;
  readonly matchRune: (rune: number) => boolean;
};
type Program = { readonly inst: readonly Instruction[]; readonly start: number; readonly startCond: () => number };

const OP = { alt: 1, altMatch: 2, capture: 3, emptyWidth: 4, match: 6, nop: 7, firstRune: 8, lastRune: 11 };
const AT = { lineStart: 1, lineEnd: 2, textStart: 4, textEnd: 8, wordBoundary: 16, noWordBoundary: 32 };
const FOLDS_CASE = 1;
const LAST_RUNE = 0x10ffff;

/** A proof can take exponential time, so it is given up after this many steps. That is a few tenths of a second. */
const MOST_STEPS = 2_000_000;
const LONGEST_PATTERN = 4096;

/** All that an assertion such as `^` or `\b` can tell of a character. `edge` stands before and after the text. */
type Neighbour = 'edge' | 'newline' | 'word' | 'other';

/** The instructions at which a search waits for the next character. After a match, no more text can undo it. */
type Search = readonly number[] | 'matched';

type State = { readonly last: Neighbour; readonly narrow: Search; readonly wide: Search };
type Budget = { steps: number };

function programOf(pattern: string): Program | undefined {
  return pattern.length > LONGEST_PATTERN ? undefined : (compileRegexp(pattern)?.re2().prog as Program | undefined);
}

const readsRune = ({ op }: Instruction): boolean => op >= OP.firstRune && op <= OP.lastRune;

function neighbourOf(rune: number): Neighbour {
  if (rune === 0x0a) return 'newline';
  return /\w/.test(String.fromCodePoint(rune)) ? 'word' : 'other';
}

function assertionsBetween(last: Neighbour, next: Neighbour): number {
  const starts = { edge: AT.textStart | AT.lineStart, newline: AT.lineStart, word: 0, other: 0 };
  const ends = { edge: AT.textEnd | AT.lineEnd, newline: AT.lineEnd, word: 0, other: 0 };
  return starts[last] | ends[next] | ((last === 'word') === (next === 'word') ? AT.noWordBoundary : AT.wordBoundary);
}

/** The characters at which an instruction's answer may change. */
function edgesOf({ runes, arg }: Instruction): number[] {
  if (runes.length !== 1) return Array.from(runes, (rune, i) => rune + (i % 2));
  const rune = runes[0] ?? 0;
  if ((arg & FOLDS_CASE) === 0) return [rune, rune + 1];
  // A class lists the other cases of a letter, such as the Kelvin sign for k.
  return programOf(`(?i)[^\\x{${rune.toString(16)}}]`)?.inst.flatMap(edgesOf) ?? [];
}

/** One character for each group that no instruction tells apart. */
function alphabetOf(programs: readonly Program[], budget: Budget): number[] {
  const readers = programs.flatMap(({ inst }) => inst.filter(readsRune));
  // The copies of a repeated class share their ranges, and the few instructions that fold case have one rune each.
  const keyOf = ({ runes, arg }: Instruction): unknown => (runes.length === 1 ? `${runes[0]} ${arg}` : runes);
  const distinct = uniqueBy(readers, keyOf);
  const ascii = Array.from({ length: 0x81 }, (_nothing, rune) => rune);
  const edges = [...new Set([...ascii, ...distinct.flatMap(edgesOf)])].filter((rune) => rune <= LAST_RUNE);
  budget.steps -= edges.length * distinct.length;
  if (budget.steps < 0) return [];
  const answersTo = (rune: number): string =>
    `${neighbourOf(rune)} ${distinct.map((reader) => Number(reader.matchRune(rune))).join('')}`;
  return uniqueBy(edges, answersTo);
}

/** The instructions that follow this one without reading a character. */
function successorsOf({ op, out, arg }: Instruction, assertions: number): number[] {
  if (op === OP.alt || op === OP.altMatch) return [out, arg];
  if (op === OP.emptyWidth) return (arg & ~assertions) === 0 ? [out] : [];
  return op === OP.capture || op === OP.nop ? [out] : [];
}

/** The search after one more character, or without one at the end of the text. A match may start anywhere. */
function advance(
  program: Program,
  search: Search,
  assertions: number,
  rune: number | undefined,
  budget: Budget,
): Search {
  if (search === 'matched') return search;
  const reached = new Set([program.start, ...search]);
  const waiting = new Set<number>();
  for (const position of reached) {
    budget.steps -= 1;
    const instruction = program.inst[position] as Instruction;
    if (instruction.op === OP.match) return 'matched';
    if (rune !== undefined && readsRune(instruction) && instruction.matchRune(rune)) waiting.add(instruction.out);
    for (const next of successorsOf(instruction, assertions)) reached.add(next);
  }
  return [...waiting].toSorted((a, b) => a - b);
}

/** This needs no search, however large the patterns are. After an open `\Q`, the bar would be a plain character. */
const addsAlternative = (wider: string, narrower: string): boolean =>
  wider === `^$|${narrower}` || (wider.startsWith(`${narrower}|`) && !narrower.includes('\\Q'));

/**
 * Whether `wider` is proven to match every text that `narrower` does, each as the API server uses a pattern: Go's
 * syntax, and a match anywhere in the text. False also means that the proof was too long.
 */
export function provablyIncludes(wider: string, narrower: string): boolean {
  if (addsAlternative(wider, narrower)) return [wider, narrower].every((pattern) => compileRegexp(pattern));
  const [wide, narrow] = [programOf(wider), programOf(narrower)];
  if (!wide || !narrow) return false;
  const budget = { steps: MOST_STEPS };
  const alphabet = alphabetOf([wide, narrow], budget);
  const after = (state: State, rune?: number): State => {
    const next = rune === undefined ? 'edge' : neighbourOf(rune);
    const assertions = assertionsBetween(state.last, next);
    return {
      last: next,
      narrow: advance(narrow, state.narrow, assertions, rune, budget),
      wide: advance(wide, state.wide, assertions, rune, budget),
    };
  };
  const isAnchored = (narrow.startCond() & AT.textStart) !== 0;
  const isSettled = (state: State): boolean => state.wide === 'matched' || (isAnchored && state.narrow.length === 0);

  const states = new Map<string, State>([['', { last: 'edge', narrow: [], wide: [] }]]);
  for (const state of states.values()) {
    const end = after(state);
    if (budget.steps < 0 || (end.narrow === 'matched' && end.wide !== 'matched')) return false;
    for (const next of alphabet.map((rune) => after(state, rune))) {
      if (!isSettled(next)) states.set(JSON.stringify(next), next);
    }
  }
  return true;
}
