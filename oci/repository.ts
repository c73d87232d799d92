import { at } from '../core/json/json.ts';
import { fields, mappings } from '../core/json/view.ts';
import { isDigest } from '../core/kube/image.ts';
import { digestOf, verified } from '../io/digest.ts';
import { describeStatus, ConnectionFailure, nextPageOf, type HttpResponse } from '../io/http.ts';
import { FetchFailure } from '../io/failure.ts';
import { MIB } from '../io/limits.ts';
import { withRetry } from '../io/retry.ts';
import { asReferrer, jsonContent, manifestFrom, OCI_INDEX, partsOf, tagFor } from './content.ts';
import type { Blob, Content, ContentSink, ContentSource, Pour } from './content.ts';
import { CORRUPT, jsonIn, MANIFEST, requireManifest, type Descriptor } from './manifest.ts';
import { PassingFailure, type Session } from './session.ts';

const UPLOAD_ATTEMPTS = 4;
/** The answers with which registries say that they have no referrers API. */
const NO_REFERRERS_API = [400, 404, 405, 406, 501];

const indexView = fields({ manifests: mappings });

export function manifestIn({ body, header }: HttpResponse, reference: string): Content {
  requireManifest(body);
  const claimed = [reference, header('docker-content-digest') ?? ''].find(isDigest) ?? digestOf(body);
  return manifestFrom(verified(body, claimed, CORRUPT), claimed, header('content-type'));
}

/** A repository on one host. Nothing is cached, and no blob is held in memory. */
export class RemoteRepository implements ContentSource, ContentSink {
  readonly #session: Session;
  #hasReferrersApi = true;
  /** The list of referrers is read, changed and written, so only one may do that at a time. */
  #listing: Promise<void> = Promise.resolve();

  constructor(session: Session) {
    this.#session = session;
  }

  async manifest(reference: string): Promise<Content | undefined> {
    const response = await this.#session.request(`manifests/${reference}`, MANIFEST, [200, 404]);
    return response.status === 200 ? manifestIn(response, reference) : undefined;
  }

  async referrers(digest: string): Promise<string[]> {
    const pages: Content[] = [];
    for (let next = this.#hasReferrersApi ? `referrers/${digest}` : undefined; next !== undefined;) {
      const response = await this.#session.request(next, MANIFEST, [200, ...NO_REFERRERS_API]);
      // A web server in front of a registry may answer any path that it does not know with a page.
      this.#hasReferrersApi = response.status === 200 && at(jsonIn(response.body), 'manifests') !== undefined;
      if (this.#hasReferrersApi) pages.push(manifestFrom(response.body, ''));
      next = this.#hasReferrersApi ? nextPageOf(response) : undefined;
    }
    const lists = pages.length > 0 ? pages : [await this.manifest(tagFor(digest))];
    return lists.flatMap((list) => (list ? partsOf(list).manifests.map((referrer) => referrer.digest) : []));
  }

  blob(blob: Descriptor): Blob {
    const pour: Pour = async (consume) => {
      await this.#session.get(`blobs/${blob.digest}`, { consume, maxBytes: MIB });
    };
    return { ...blob, pour, holder: `${this.#session.target.registry}/${this.#session.target.repository}` };
  }

  async has({ digest }: Descriptor, tag?: string): Promise<boolean> {
    const { status, header } = await this.#head(`manifests/${tag ?? digest}`);
    return status === 200 && (tag === undefined || header('docker-content-digest') === digest);
  }

  async putBlob(blob: Blob): Promise<void> {
    if ((await this.#head(`blobs/${blob.digest}`)).status === 200) return;
    let begun = await this.#begin(blob, blob.holder);
    if (begun.status === 201) return;
    const send = async (attempt: number): Promise<void> => {
      if (attempt > 1) begun = await this.#begin(blob);
      const failures: unknown[] = [];
      // A failure of ours is kept from the source, which would take it for its own.
      await blob.pour((chunks) => this.#finish(begun, blob, chunks).catch((it) => void failures.push(it)));
      if (failures.length > 0) throw failures[0];
    };
    await withRetry(send, {
      attempts: UPLOAD_ATTEMPTS,
      firstMs: 250,
      mostMs: 2000,
      mayPass: (error) => error instanceof ConnectionFailure || error instanceof PassingFailure,
      onRetry: ({ message }) => this.#session.network.onProgress(`${message}; sending the blob again`),
    });
  }

  async putManifest(manifest: Content, tag?: string): Promise<void> {
    const put = { method: 'PUT', headers: { 'content-type': manifest.mediaType }, body: manifest.bytes } as const;
    const { header } = await this.#session.request(`manifests/${tag ?? manifest.digest}`, put, [200, 201, 202]);
    const { subject } = partsOf(manifest);
    if (subject === undefined || header('oci-subject') !== undefined) return;
    this.#listing = this.#listing.catch(() => {}).then(() => this.#listAsReferrer(manifest, subject));
    await this.#listing;
  }

  async #listAsReferrer(manifest: Content, subject: string): Promise<void> {
    const listed = await this.manifest(tagFor(subject));
    const others = indexView(listed && jsonIn(listed.bytes)).manifests;
    if (others.some(({ digest }) => digest === manifest.digest)) return;
    const index = { schemaVersion: 2, mediaType: OCI_INDEX, manifests: [...others, asReferrer(manifest)] };
    await this.putManifest(jsonContent(index, OCI_INDEX), tagFor(subject));
  }

  /** Some registries answer 403 for a repository that the first push is about to create. */
  #head(path: string): Promise<HttpResponse> {
    return this.#session.request(path, { ...MANIFEST, method: 'HEAD' }, [200, 403, 404]);
  }

  /** Gives 201 if the registry has taken the blob from its other repository. */
  async #begin(blob: Descriptor, holder = ''): Promise<HttpResponse> {
    const post = (query: string): Promise<HttpResponse> =>
      this.#session.request(`blobs/uploads/${query}`, { method: 'POST', maxBytes: MIB }, [201, 202]);
    const prefix = `${this.#session.target.registry}/`;
    if (!holder.startsWith(prefix)) return post('');
    const mount = new URLSearchParams({ mount: blob.digest, from: holder.slice(prefix.length) });
    return post(`?${mount.toString()}`).catch(() => post(''));
  }

  async #finish(begun: HttpResponse, { digest, size }: Descriptor, body: AsyncIterable<Buffer>): Promise<void> {
    const location = begun.header('location');
    if (!location) throw new FetchFailure(`${describeStatus(begun)} with no place to upload to`, 'Check the address.');
    const url = new URL(location, begun.url);
    url.search += `${url.search ? '&' : ''}digest=${encodeURIComponent(digest)}`;
    const headers = { 'content-type': 'application/octet-stream', 'content-length': String(size) };
    await this.#session.request(url.href, { method: 'PUT', headers, body, attempts: 1, maxBytes: MIB }, [201, 204]);
  }
}
