/** Operators' objects, from the cache or built. */
import { ignoringErrors } from '../io/files.ts';
import { ResultCache } from './cache.ts';
import type { Gathered, Run } from './gather.ts';
import { buildOperator, type BuiltOperator } from './operator.ts';
import { shareOut, type Job } from './threads.ts';

const cacheIn = (cacheDir: string): ResultCache<BuiltOperator> => new ResultCache(cacheDir, 'operators');

export function builtFrom({ operator, input, recipe, key }: Gathered, { context }: Run): BuiltOperator {
  const cache = cacheIn(context.cacheDir);
  return cache.get(key) ?? cache.set(key, buildOperator(input, recipe, operator.placeOf));
}

/** Only an error names a place in the config, and `builtFrom` reports that. */
export function tryToBuild({ input, recipe, key }: Job, cacheDir: string): void {
  ignoringErrors(() =>
    cacheIn(cacheDir).set(
      key,
      buildOperator(input, recipe, () => ({})),
    ),
  );
}

/** Fills the cache on several cores, where that pays. */
export async function buildAhead(jobs: readonly Job[], { context: { cacheDir }, program }: Run): Promise<void> {
  const cache = cacheIn(cacheDir);
  cache.trim();
  if (!program) return;
  const missing = jobs.filter(({ key }) => !cache.has(key));
  await shareOut(missing, { program, cacheDir }, (job) => tryToBuild(job, cacheDir));
}
