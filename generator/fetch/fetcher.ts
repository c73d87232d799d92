import type { Source } from '../../core/generated/config.ts';
import type { LockedSource } from '../../core/generated/index.ts';
import type { Place } from '../../core/problems.ts';
import type { SourceCache } from '../../io/cache.ts';
import type { FileTree } from '../../io/file-tree.ts';
import type { FetchContext } from '../../io/context.ts';

export type Pin = Omit<LockedSource, 'spec' | 'requirement'>;

/** A version from go.mod. `module` differs from the one in the source where `replace` names a fork. */
export type GoVersion = { readonly module: string; readonly version: string };

export type Job = {
  readonly source: Source;
  /** From the index, if the source has not changed since. Empty otherwise. */
  readonly pin: Pin;
  readonly go?: GoVersion;
  /** Where a key of the source stands in the config. */
  readonly placeOf: (key: keyof Source) => Place;
  readonly cache: SourceCache;
  readonly context: FetchContext;
};

/** The content is only asked for when the cache has not unpacked `key` yet. */
export type Resolved = {
  readonly pin: Pin;
  readonly key: string;
  readonly content: () => Promise<FileTree>;
};

/** One kind of source: it settles on immutable content, and says how to get it. */
export type Fetcher = (job: Job) => Promise<Resolved>;

export const RESOLVE_AGAIN = 'If the publisher replaced it, run "bindata generate --update" and review the change.';
