import { resolve } from 'node:path';
import pLimit from 'p-limit';
import { InputError } from '../../core/problems.ts';
import type { FetchedSource, SourceRequest } from './source.ts';
import type { FetchContext } from '../../io/context.ts';
import { localPathOf } from '../../config/source.ts';
import { lockedSpec, specProblems } from './spec.ts';

/** Hundreds at once would run into rate limits, and hold every archive in memory. */
const inTurn = pLimit(8);

/** Makes a source available on disk. */
export async function fetchSource(request: SourceRequest, context: FetchContext): Promise<FetchedSource> {
  const { operator, source, origin } = request;
  const problems = specProblems(source).map(({ key, message, remedy }) => ({
    ...origin.placeOf?.(key ? [key] : []),
    message: `${operator}: ${message}`,
    remedy,
  }));
  if (problems.length > 0) throw new InputError(problems);

  const local = localPathOf(source);
  if (local !== undefined && !/\.(tgz|tar\.gz)$/.test(local)) {
    return { path: resolve(context.root, local), label: local, lock: { spec: lockedSpec(source) } };
  }
  // A payload of local folders never loads the code for networks and archives.
  const { fetchRemote } = await import('./remote.ts');
  return inTurn(() => fetchRemote(request, context));
}
