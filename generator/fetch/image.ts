import { summarize } from '../../core/lists.ts';
import { FetchFailure, NotFound } from '../../io/failure.ts';
import { RESOLVE_AGAIN, type GoVersion, type Job, type Pin, type Resolved } from './fetcher.ts';
import { shortCommitOf } from './go-mod.ts';
import { referenceOf, RegistryClient } from '../../oci/client.ts';
import { unpackImage } from '../../oci/unpack.ts';

export async function fetchImage(job: Job): Promise<Resolved> {
  const reference = referenceOf(job.source.image ?? '');
  const client = new RegistryClient(reference, job.context);
  return resolvedImage(client, job.pin, async () => {
    const resolved = job.go && (await tagFor(job.go, client, job));
    return { resolved, digest: reference.digest ?? (await client.digestOf(resolved ?? reference.tag ?? 'latest')) };
  });
}

/** The locked digest if there is one, else the one that `resolve` finds. */
export async function resolvedImage(
  client: RegistryClient,
  locked: Pin,
  resolve: () => Promise<Pin & { digest: string }>,
): Promise<Resolved> {
  const pin = locked.digest === undefined ? await resolve() : { resolved: locked.resolved, digest: locked.digest };
  const explain = (error: unknown): never => {
    if (!(error instanceof NotFound) || locked.digest === undefined) throw error;
    throw new FetchFailure(`the pinned ${pin.digest} is gone: ${error.message}`, RESOLVE_AGAIN);
  };
  return { pin, key: `image ${pin.digest}`, content: () => unpackImage(client, pin.digest).catch(explain) };
}

function tagFor({ module, version }: GoVersion, client: RegistryClient, { cache, source }: Job): Promise<string> {
  const remedy =
    module === source.goModule
      ? 'Wait until the image for this version is published, or require a version that has one.'
      : `go.mod replaces the module with ${module}. Point image at the repository that has the fork's images.`;
  return cache.resolve(`go ${client.name} ${version}`, () =>
    client.chooseTag((tags) => tagOfVersion(version, tags, remedy)),
  );
}

/** A release is tagged with or without its "v", and a commit in full or, failing that, abbreviated. */
export function tagOfVersion(version: string, tags: readonly string[], remedy: string): string {
  const short = shortCommitOf(version);
  const full = tags.filter((tag) => short !== undefined && /^[0-9a-f]{40}$/.test(tag) && tag.startsWith(short));
  if (full.length > 1)
    throw new FetchFailure(`the commit ${short} matches the tags ${summarize(full)}`, 'Name the tag.');
  const wanted = short === undefined ? [version, version.slice(1)] : [...full, short, short.slice(0, 7)];
  const found = wanted.find((tag) => tags.includes(tag));
  if (found === undefined) throw new NotFound(`it has no tag for ${short ? `commit ${short}` : version}`, remedy);
  return found;
}
