export type Challenge = { readonly scheme: string; readonly parameters: ReadonlyMap<string, string> };

/** A word alone starts a challenge; with `=` it is a parameter. Each match consumes what it scans. */
const ITEM = /([^\s,="]+)(?:[ \t]*=[ \t]*(?:"((?:[^"\\]|\\[^])*)"?|([^\s,]*)))?/g;

/** Reads a WWW-Authenticate header (RFC 9110, 11.6.1). Schemes and parameter names come back in lower case. */
export function parseChallenges(header: string): Challenge[] {
  const challenges: { scheme: string; parameters: Map<string, string> }[] = [];
  for (const [, word = '', quoted, bare] of header.matchAll(ITEM)) {
    const value = quoted?.replace(/\\([^])/g, '$1') ?? bare;
    if (value === undefined) challenges.push({ scheme: word.toLowerCase(), parameters: new Map() });
    else challenges.at(-1)?.parameters.set(word.toLowerCase(), value);
  }
  return challenges;
}
