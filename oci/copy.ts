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
  async copy(route: Route, manifest: Content, tag?: string): Promise<void> {
    const { manifests, blobs, subject } = partsOf(manifest);
    const isThere = await route.sink.has(manifest, tag);
    if (!isThere) {
      await mapLimited(manifests, PARALLEL_MANIFESTS, async (it) => this.copy(route, await partIn(route, it.digest)));
      await this.copyBlobs(route, blobs);
    }
    // A referrer that is there may still be missing from its list.
    if (!isThere || subject !== undefined) await route.sink.putManifest(manifest, tag);
  }

  /** Also copies the signatures and referrers of the manifest and of all that it lists, and then theirs. */
  async copyWithAttached(route: Route, manifest: Content, tag?: string): Promise<void> {
    const { source } = route;
    const seen = new Set<string>();
    const follow = async (subject: Descriptor | Content): Promise<void> => {
      if (seen.has(subject.digest)) return;
      seen.add(subject.digest);
      for (const attached of await attachedTo(subject, source)) {
        await this.copy(route, attached.manifest, attached.tag);
        await follow(attached.manifest);
      }
      if (!isIndex(subject)) return;
      const index = 'bytes' in subject ? subject : await partIn(route, subject.digest);
      await mapLimited(partsOf(index).manifests, PARALLEL_MANIFESTS, follow);
    };
    await this.copy(route, manifest, tag);
    await follow(manifest);
  }

  async copyBlobs(route: Route, blobs: readonly Descriptor[]): Promise<void> {
    await mapLimited(blobs, Infinity, (blob) => this.#copyBlob(route, blob));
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

const isIndex = ({ mediaType }: Descriptor): boolean => /\.(index|list)\./.test(mediaType);

type Attached = { readonly manifest: Content; readonly tag?: string };

async function attachedTo({ digest }: Descriptor, source: ContentSource): Promise<Attached[]> {
  // A list that clients keep may name a referrer that has been deleted since.
  const find = async (reference: string, tag?: string): Promise<Attached[]> => {
    const manifest = await source.manifest(reference);
    return manifest ? [{ manifest, tag }] : [];
  };
  const referrers = async (): Promise<Attached[]> =>
    (await mapLimited(await source.referrers(digest), PARALLEL_MANIFESTS, (referrer) => find(referrer))).flat();
  const tags = COSIGN_SUFFIXES.map((suffix) => tagFor(digest) + suffix);
  return (await Promise.all([...tags.map((tag) => find(tag, tag)), referrers()])).flat();
}

export async function partIn({ source }: Pick<Route, 'source'>, digest: string): Promise<Content> {
  const manifest = await source.manifest(digest);
  if (!manifest) throw new NotFound(`its index lists ${digest}, which is missing`, 'Push all of its platforms.');
  return manifest;
}
