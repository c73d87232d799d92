import { fields, texts } from '../core/json/view.ts';
import { canonicalHost, isRepository, parseReference } from '../core/kube/image.ts';
import type { Reference, Repository } from '../core/kube/image.ts';
import { InputError } from '../core/problems.ts';
import { SourceCache } from '../io/cache.ts';
import { readVerified, verified } from '../io/digest.ts';
import { FetchFailure, notCached, NotFound } from '../io/failure.ts';
import { nextPageOf } from '../io/http.ts';
import { MIB } from '../io/limits.ts';
import { withoutCredentials } from '../io/redact.ts';
import { settingsFor, type FetchContext } from '../io/context.ts';
import type { Content, ContentSource } from './content.ts';
import { CORRUPT, jsonIn, MANIFEST, parseManifest, type Descriptor, type Image } from './manifest.ts';
import { manifestIn, RemoteRepository } from './repository.ts';
import { Session } from './session.ts';

const MAX_INDEX_DEPTH = 4;
const MAX_TAG_PAGES = 1000;

export function referenceOf(text: string): Reference {
  const reference = parseReference(text);
  if (!reference) throw new FetchFailure('it is not an image reference', 'Correct it.');
  return reference;
}

/** Pulls from one repository, through its mirrors and the cache. Everything that it returns is verified. */
export class RegistryClient {
  readonly name: string;
  readonly #cache: SourceCache;
  readonly #isOffline: boolean;
  readonly #sessions: readonly Session[];

  constructor(target: Repository, context: FetchContext) {
    this.name = `${target.registry}/${target.repository}`;
    this.#cache = new SourceCache(context);
    this.#isOffline = context.offline;
    this.#sessions = sessionsFor(target, context);
  }

  digestOf(tag: string): Promise<string> {
    return this.#cache.resolve(`image ${this.name}:${tag}`, () =>
      this.#fromAny(async (session) => {
        const { bytes, digest } = manifestIn(await session.get(`manifests/${tag}`, MANIFEST), tag);
        return this.#cache.store(bytes, digest);
      }),
    );
  }

  /** Follows indexes down to one image. */
  async imageOf(digest: string, depth = 0): Promise<Image> {
    const manifest = parseManifest(await this.#content('manifests', digest, MANIFEST));
    if ('layers' in manifest) return manifest;
    if (depth < MAX_INDEX_DEPTH) return this.imageOf(manifest.next.digest, depth + 1);
    throw new FetchFailure(`its indexes nest more than ${MAX_INDEX_DEPTH} deep`, 'Name the image by its own digest.');
  }

  blob({ digest, size }: Descriptor): Promise<Buffer> {
    return this.#content('blobs', digest, { maxBytes: size + MIB });
  }

  /** For a blob that is too large to hold or to cache. What `read` makes of it counts only once it is verified. */
  async readBlob<T>({ digest }: Descriptor, read: (chunks: AsyncIterable<Buffer>) => Promise<T>): Promise<T> {
    if (this.#isOffline) throw notCached(digest);
    let reading: Promise<T> | undefined;
    const consume = async (body: AsyncIterable<Buffer>): Promise<void> => {
      reading = readVerified(body, digest, CORRUPT, read);
      await reading;
    };
    await this.#fromAny((session) => session.get(`blobs/${digest}`, { consume, maxBytes: MIB }));
    return reading as Promise<T>;
  }

  /** A mirror often holds only some tags, so the next host is asked whenever `choose` throws. */
  chooseTag(choose: (tags: readonly string[]) => string): Promise<string> {
    return this.#fromAny(async (session) => choose(await tagsOf(session)));
  }

  #content(kind: string, digest: string, options: { accept?: string; maxBytes: number }): Promise<Buffer> {
    const from = async (session: Session): Promise<Buffer> =>
      verified((await session.get(`${kind}/${digest}`, options)).body, digest, CORRUPT);
    return this.#cache.blob(digest, { what: digest, load: () => this.#fromAny(from), ifChanged: CORRUPT });
  }

  #fromAny<T>(attempt: (session: Session) => Promise<T>): Promise<T> {
    return fromAny(this.#sessions, attempt);
  }
}

const sessionsFor = (target: Repository, context: FetchContext): Session[] =>
  placesOf(target, context).map((place) => new Session(place, context));

async function fromAny<T>(sessions: readonly Session[], attempt: (session: Session) => Promise<T>): Promise<T> {
  const failures: FetchFailure[] = [];
  for (const session of sessions) {
    try {
      return await attempt(session);
    } catch (error) {
      if (!(error instanceof FetchFailure)) throw error;
      failures.push(error);
    }
  }
  const Failure = failures.some((failure) => failure instanceof NotFound) ? NotFound : FetchFailure;
  throw new Failure(failures.map(({ message }) => message).join('; then '), failures.at(-1)?.remedy ?? '');
}

export type Located = { readonly source: ContentSource; readonly manifest: Content };

/** An image's manifest and the host that has it, past the cache. */
export function locate(image: Reference, context: FetchContext): Promise<Located> {
  const reference = image.digest ?? image.tag ?? 'latest';
  return fromAny(sessionsFor(image, context), async (session) => ({
    source: new RemoteRepository(session),
    manifest: manifestIn(await session.get(`manifests/${reference}`, MANIFEST), reference),
  }));
}

/** Where a repository is looked for: in its registry's mirrors, and then there. */
export function placesOf(target: Repository, context: FetchContext): Repository[] {
  return [...(settingsFor(target.registry, context).mirrors ?? []).map((mirror) => inMirror(mirror, target)), target];
}

function inMirror(mirror: string, { registry, repository }: Repository): Repository {
  const [host = '', ...prefix] = mirror.replace(/\/+$/, '').split('/');
  const mirrored = { registry: canonicalHost(host), repository: [...prefix, repository].join('/') };
  if (isRepository(mirrored)) return mirrored;
  const shown = withoutCredentials(mirror).replace(/^.*@/, '');
  throw new InputError({
    message: `"${shown}" is not a valid mirror for ${registry}`,
    remedy: 'Write a host and an optional path, such as mirror.example.com/upstream, without a scheme or credentials.',
  });
}

const tagListView = fields({ tags: texts });

async function tagsOf(session: Session): Promise<string[]> {
  const pages: (readonly string[])[] = [];
  let next: string | undefined = 'tags/list?n=1000';
  while (next !== undefined) {
    if (pages.length === MAX_TAG_PAGES) throw new FetchFailure('its list of tags does not end', 'Name the tag.');
    const response = await session.get(next, { maxBytes: 32 * MIB });
    pages.push(tagListView(jsonIn(response.body)).tags);
    next = nextPageOf(response);
  }
  return pages.flat();
}
