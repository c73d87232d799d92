import { existsSync, readFileSync } from 'node:fs';
import { join, posix, resolve } from 'node:path';
import { entriesOf } from '../../core/json/json.ts';
import { once } from '../../core/memoized.ts';
import { codeOf, InputError, suggest, type Place, type Problem } from '../../core/problems.ts';
import { decodeText } from '../../core/yaml/text.ts';
import type { Source } from '../../core/generated/config.ts';
import type { LockedSource } from '../../core/generated/index.ts';
import { SourceCache } from '../../io/cache.ts';
import { fetchFromCatalog } from './catalog.ts';
import { fetchChart } from './chart.ts';
import { isDigest } from '../../core/kube/image.ts';
import { FetchFailure, unreachable } from '../../io/failure.ts';
import type { Fetcher, GoVersion, Pin } from './fetcher.ts';
import type { FileTree } from '../../io/file-tree.ts';
import { fetchGit } from './git.ts';
import { findRequirement, requiredModules } from './go-mod.ts';
import { fetchImage } from './image.ts';
import type { FetchedSource, SourceRequest } from './source.ts';
import type { FetchContext } from '../../io/context.ts';
import { kindOf, localPathOf, type SourceKind } from '../../config/source.ts';
import { isSameSpec, labelOf, lockedSpec } from './spec.ts';
import { fetchLocalArchive, fetchUrl, SINGLE_FILE } from './url.ts';
import { verifySource } from './verify.ts';

const fetchers: Record<SourceKind, Fetcher> = {
  image: fetchImage,
  git: fetchGit,
  url: fetchUrl,
  chart: fetchChart,
  catalog: fetchFromCatalog,
  path: fetchLocalArchive,
};

/** Settles a source's pin, and unpacks it into the cache unless it is there already. */
export async function fetchRemote(request: SourceRequest, context: FetchContext): Promise<FetchedSource> {
  const { operator, source, origin } = request;
  const kind = localPathOf(source) === undefined ? kindOf(source) : 'path';
  try {
    return await fetchAs(kind, request, context);
  } catch (error) {
    if (!(error instanceof FetchFailure)) throw error;
    const place = { file: origin.file, line: origin.line };
    const failure = unreachable(`${operator}: cannot fetch ${labelOf(source)}`, error, place);
    throw kind === 'path' ? new InputError(failure.problems) : failure;
  }
}

async function fetchAs(kind: SourceKind, request: SourceRequest, context: FetchContext): Promise<FetchedSource> {
  const { operator, source, origin } = request;
  const inside = kind === 'path' ? undefined : source.path;
  const go = goVersionOf(request, context);
  const requirement = go && `${go.module} ${go.version}`;
  const cache = new SourceCache(context);
  const label = labelOf(source);
  const announce = once(() => context.onProgress(`Fetching ${operator} from ${label}`));

  const locked = pinThatHolds(source, requirement, request.locked?.source);
  if (!locked && kind !== 'path') announce();
  const placeOf = (name: string): Place => origin.placeOf?.([name]) ?? {};
  const job = { source, pin: locked ?? {}, go, placeOf, cache, context };
  const { pin, key, content } = await fetchers[kind](job);
  await verifySource(job, pin);
  const folder = await cache.unpacked(`${key} ${inside === undefined}`, async () => {
    announce();
    return inside === undefined ? chartOrAll(await content()) : content();
  });
  const path = join(folder, inside ?? (existsSync(join(folder, SINGLE_FILE)) ? SINGLE_FILE : ''));
  if (!existsSync(path)) {
    const remedy = 'Write path relative to the top of the repository, image or archive.';
    throw new InputError({
      file: origin.file,
      line: origin.line,
      message: `${operator}: ${label} has no "${inside}"`,
      remedy,
    });
  }
  const lock = { spec: lockedSpec(source), ...Object.fromEntries(entriesOf({ requirement, ...pin })) };
  return { path, label: inside === undefined ? label : `${label}/${posix.normalize(inside)}`, lock };
}

/** The index is a file that anyone can edit, and its pins end up in paths and on git's command line. */
function pinThatHolds(source: Source, requirement: string | undefined, locked?: LockedSource): Pin | undefined {
  if (!locked || !isSameSpec(source, locked.spec) || locked.requirement !== requirement) return undefined;
  const { resolved, digest, commit, sha256, catalog } = locked;
  const isWellFormed =
    (digest === undefined || isDigest(digest)) &&
    (commit === undefined || /^[0-9a-f]{40}$/.test(commit)) &&
    (sha256 === undefined || isDigest(`sha256:${sha256}`));
  if (isWellFormed) return { resolved, digest, commit, sha256, catalog };
  throw new FetchFailure('its pin in index.json is malformed', 'Run "bindata generate --update".');
}

/** A packaged chart sits in a folder of its own. Its ignore rules were applied when it was packed. */
function chartOrAll(tree: FileTree): FileTree {
  const chart = tree.onlyFolderWith('Chart.yaml');
  chart?.remove('.helmignore');
  return chart ?? tree;
}

function goVersionOf({ operator, source, origin }: SourceRequest, { root }: FetchContext): GoVersion | undefined {
  const { goModule, goMod = 'go.mod' } = source;
  if (goModule === undefined) return undefined;
  const problem = (message: string, remedy: string): Problem => ({
    ...origin.placeOf?.(['goModule']),
    message: `${operator}: ${goMod} ${message}`,
    remedy,
  });

  let bytes: Buffer;
  try {
    bytes = readFileSync(resolve(root, goMod));
  } catch (error) {
    throw new InputError(problem(`cannot be read (${codeOf(error)})`, 'Set goMod to its path from the config file.'));
  }
  const text = decodeText(bytes, goMod);
  const found = findRequirement(text, goModule);
  if (!found) throw new InputError(problem(`does not require ${goModule}`, suggest(goModule, requiredModules(text))));
  if (found.version !== undefined) return { module: found.module, version: found.version };
  const remedy = 'Give the operator a path source for as long as the replacement is there.';
  throw new InputError(problem(`replaces ${goModule} with the folder ${found.module}, which has no version`, remedy));
}
