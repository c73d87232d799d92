import { RE2JS } from 're2js';

/** A rule may take its pattern from the resource, so there can be any number of them. */
const MOST_REMEMBERED = 2000;
const compiled = new Map<string, RE2JS | undefined>();

/** Undefined if the pattern does not compile. */
export function compileRegexp(pattern: string): RE2JS | undefined {
  if (compiled.has(pattern)) return compiled.get(pattern);
  if (compiled.size >= MOST_REMEMBERED) compiled.clear();
  try {
    compiled.set(pattern, RE2JS.compile(pattern));
  } catch {
    compiled.set(pattern, undefined);
  }
  return compiled.get(pattern);
}

/** Like Go's FindAllString, which passes over an empty match right after another match. */
export function findAll(regexp: RE2JS, text: string): string[] {
  const found: string[] = [];
  const matcher = regexp.matcher(text);
  let end = -1;
  while (matcher.find()) {
    if (matcher.end() !== end) found.push(matcher.group() ?? '');
    end = matcher.end();
  }
  return found;
}
