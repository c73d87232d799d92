import pLimit from 'p-limit';
import { mapLimited } from '../core/lists.ts';
import { NotFound } from '../io/failure.ts';
import { partsOf, tagFor, type Content, type ContentSink, type ContentSource, type Pour } from './content.ts';
import type { Descriptor } from './manifest.ts';

const PARALLEL_MANIFESTS = 4;
const PARALLEL_BLOBS = 6;

/** Cosign's signatures, attestations and lists of contents, from before there were referrers. */
const COSIGN_SUFFIXES = ['.sig', '.att', '.sbom'];

/** `holder` is the sink's `registry/repository`, if it is in a registry. */
export type Route = { readonly source: ContentSource; readonly sink: ContentSink; readonly holder?: string };

/** Copies manifests with all that they list, and leaves every digest as it is. */
export class Copier {
  readonly #inTurn = pLimit(PARALLEL_BLOBS);
  /** By digest, where the first copy of each blob went. Images share layers, which then travel once. */
  readonly #blobs = new Map<string, Promise<string | undefined>>();
  readonly #onBlob: (blob: Descriptor) => void;

  constructor(onBlob: (blob: Descriptor) => void = () => {}) {
    this.#onBlob = onBlob;
  }

  /** The manifest goes last, so one that is there is whole, and a run that was cut off goes on where it was. */
  async copy(route: Route, manifest: Content, tags: readonly string[] = []): Promise<void> {
    const { manifests, blobs, subject } = partsOf(manifest);
    const isThere = await route.sink.has(manifest);
    if (!isThere) {
      await mapLimited(manifests, PARALLEL_MANIFESTS, async (it) => this.copy(route, await partIn(route, it.digest)));
      await mapLimited(blobs, Infinity, (blob) => this.#copyBlob(route, blob));
    }
    for (const tag of tags) await route.sink.putManifest(manifest, tag);
    // A referrer that is there may still be missing from its list.
    if (tags.length === 0 && (!isThere || subject !== undefined)) await route.sink.putManifest(manifest);
  }

  /** The signatures and referrers of a manifest and of its platforms, and then theirs. */
  async copyAttached(route: Route, { digest }: Descriptor, platforms: readonly Descriptor[]): Promise<void> {
    const { source } = route;
    const tagged = COSIGN_SUFFIXES.map((suffix) => tagFor(digest) + suffix);
    const [referrers, ...found] = await Promise.all([
      source.referrers(digest),
      ...tagged.map((it) => source.manifest(it)),
    ]);
    const attach = async (manifest: Content | undefined, tags: readonly string[]): Promise<void> => {
      if (!manifest) return;
      await this.copy(route, manifest, tags);
      await this.copyAttached(route, manifest, partsOf(manifest).manifests);
    };
    for (const [place, manifest] of found.entries()) await attach(manifest, tagged.slice(place, place + 1));
    // A list that clients keep may name a referrer that has been deleted since.
    for (const referrer of referrers) await attach(await source.manifest(referrer), []);
    await mapLimited(platforms, PARALLEL_MANIFESTS, (platform) => this.copyAttached(route, platform, []));
  }

  #copyBlob({ source, sink, holder }: Route, blob: Descriptor): Promise<unknown> {
    const earlier = this.#blobs.get(blob.digest);
    const copying = (async (): Promise<string | undefined> => {
      const first = await earlier?.catch(() => undefined);
      const from = source.blob(blob);
      const pour: Pour = (take) => (this.#onBlob(blob), from.pour(take));
      await this.#inTurn(() => sink.putBlob({ ...from, pour, holder: first ?? from.holder }));
      return holder;
    })();
    if (!earlier) this.#blobs.set(blob.digest, copying);
    return copying;
  }
}

export async function partIn({ source }: Pick<Route, 'source'>, digest: string): Promise<Content> {
  const manifest = await source.manifest(digest);
  if (!manifest) throw new NotFound(`its index lists ${digest}, which is missing`, 'Push all of its platforms.');
  return manifest;
}
