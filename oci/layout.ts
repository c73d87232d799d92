/** Writes an OCI image layout: a folder that holds the blobs and manifests of any number of repositories. */
import { randomUUID } from 'node:crypto';
import { createWriteStream, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { canonicalJson, compareText, type JsonObject } from '../core/json/json.ts';
import { statOf } from '../io/files.ts';
import {
  blobOf,
  describe,
  OCI_INDEX,
  partsOf,
  readBlob,
  type Blob,
  type Content,
  type ContentSink,
} from './content.ts';

export const REF_NAME = 'org.opencontainers.image.ref.name';
/** On a referrer, so that it can be found without reading every manifest. */
export const SUBJECT = 'dev.bindata.subject';

export const blobPath = (digest: string): string => `blobs/${digest.replace(':', '/')}`;

export class Layout {
  readonly folder: string;
  /** The digests of all that was put in or found there already. */
  readonly blobs = new Set<string>();
  readonly #entries = new Map<string, JsonObject>();

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Its entries are named `name:tag`, and without a name by the tag alone. */
  repository(name?: string): ContentSink {
    return {
      has: () => Promise.resolve(false),
      putBlob: (blob) => this.#put(blob),
      putManifest: (manifest, tag) => this.#putManifest(manifest, name, tag),
    };
  }

  /** The files besides the blobs, by name. */
  files(): Map<string, string> {
    const manifests = [...this.#entries].toSorted(([a], [b]) => compareText(a, b)).map(([, entry]) => entry);
    return new Map([
      ['oci-layout', canonicalJson({ imageLayoutVersion: '1.0.0' })],
      ['index.json', canonicalJson({ schemaVersion: 2, mediaType: OCI_INDEX, manifests })],
    ]);
  }

  async #putManifest(manifest: Content, name: string | undefined, tag: string | undefined): Promise<void> {
    await this.#put(blobOf(manifest));
    const { subject } = partsOf(manifest);
    if (tag === undefined && subject === undefined) return;
    const reference = tag === undefined ? `${name}@${manifest.digest}` : [name, tag].filter(Boolean).join(':');
    this.#entries.set(reference, { ...describe(manifest), annotations: { [REF_NAME]: reference, [SUBJECT]: subject } });
  }

  /** A blob gets its name only once it is verified, so one that has it is whole. */
  async #put(blob: Blob): Promise<void> {
    const { digest, size } = blob;
    const file = join(this.folder, blobPath(digest));
    if (statOf(file)?.size !== size) {
      const draft = `${file}.${randomUUID()}`;
      mkdirSync(dirname(file), { recursive: true });
      try {
        await readBlob(blob, (chunks) => pipeline(chunks, createWriteStream(draft)));
        renameSync(draft, file);
      } finally {
        rmSync(draft, { force: true });
      }
    }
    this.blobs.add(digest);
  }
}
