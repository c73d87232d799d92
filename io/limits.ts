import { FetchFailure } from './failure.ts';

export const MIB = 1024 * 1024;

/** For one download, and for all that one source unpacks to. */
export const MAX_SOURCE_BYTES = 512 * MIB;
export const MAX_SOURCE_ENTRIES = 200_000;

/** For one request, or one run of git, helm or a credential helper. */
export const TIME_LIMIT_MS = 10 * 60_000;
/** For a connection on which nothing arrives. */
export const SILENCE_LIMIT_MS = 30_000;

export function tooLarge(): FetchFailure {
  const limit = `${MAX_SOURCE_BYTES / MIB} MiB or ${MAX_SOURCE_ENTRIES.toLocaleString('en-US')} entries`;
  return new FetchFailure(`it unpacks to more than ${limit}`, 'Check that it holds manifests, and not a program.');
}
