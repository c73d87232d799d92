/** What is the same whether an image lies in a registry, in a folder or in an archive. */
import { Readable } from 'node:stream';
import { canonicalJson, type JsonObject } from '../core/json/json.ts';
import { fields, mapping, mappings, optional, text } from '../core/json/view.ts';
import { digestOf, readVerified } from '../io/digest.ts';
import { CORRUPT, descriptorIn, jsonIn, type Descriptor } from './manifest.ts';

export const OCI_INDEX = 'application/vnd.oci.image.index.v1+json';
export const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/** A manifest or a small blob, byte for byte, since its digest depends on that. */
export type Content = Descriptor & { readonly bytes: Buffer };

/** Hands the bytes of a blob to `take`. It may call that again, from the start, after a lost connection. */
export type Pour = (take: (chunks: AsyncIterable<Buffer>) => Promise<void>) => Promise<void>;

/** `holder` is a `registry/repository` that has it. Within one registry it then need not be sent. */
export type Blob = Descriptor & { readonly pour: Pour; readonly holder?: string };

/** One repository, to read from. */
export type ContentSource = {
  /** By tag or digest. */
  readonly manifest: (reference: string) => Promise<Content | undefined>;
  /** The digests of the manifests that have this one as their subject. */
  readonly referrers: (digest: string) => Promise<readonly string[]>;
  readonly blob: (blob: Descriptor) => Blob;
};

/** One repository, to write to. */
export type ContentSink = {
  /** Whether it has the manifest, under that tag, and with it all that the manifest lists. */
  readonly has: (manifest: Descriptor, tag?: string) => Promise<boolean>;
  /** Sends nothing if it has the blob. */
  readonly putBlob: (blob: Blob) => Promise<void>;
  readonly putManifest: (manifest: Content, tag?: string) => Promise<void>;
};

export function contentOf(bytes: Buffer, mediaType: string): Content {
  return { mediaType, digest: digestOf(bytes), size: bytes.length, bytes };
}

export const jsonContent = (value: JsonObject, mediaType: string): Content =>
  contentOf(Buffer.from(canonicalJson(value)), mediaType);

export const describe = ({ mediaType, digest, size }: Descriptor): JsonObject => ({ mediaType, digest, size });

export const blobOf = (content: Content): Blob => ({
  ...content,
  pour: (take) => take(Readable.from([content.bytes])),
});

/** What `read` makes of a blob counts only once that is verified. */
export async function readBlob<T>(
  { digest, pour }: Blob,
  read: (chunks: AsyncIterable<Buffer>) => Promise<T>,
): Promise<T> {
  let result: T | undefined;
  await pour(async (chunks) => void (result = await readVerified(chunks, digest, CORRUPT, read)));
  return result as T;
}

const partsView = fields({
  mediaType: text,
  artifactType: text,
  manifests: mappings,
  config: mapping,
  layers: mappings,
  subject: optional(fields({ digest: text })),
  annotations: mapping,
});

/** `declared` is what the registry says, which counts where the manifest is silent. */
export function manifestFrom(bytes: Buffer, digest: string, declared?: string): Content {
  const { mediaType, config } = partsView(jsonIn(bytes));
  const stated = mediaType ?? /^application\/vnd\.[^;\s]+/.exec(declared ?? '')?.[0];
  return { mediaType: stated ?? (config ? OCI_MANIFEST : OCI_INDEX), digest, size: bytes.length, bytes };
}

export type Parts = { readonly manifests: Descriptor[]; readonly blobs: Descriptor[]; readonly subject?: string };

/** A foreign layer, such as one of Windows, is not in the registry, and may not be put into another. */
const isForeign = ({ mediaType }: Descriptor): boolean => /\.(foreign|nondistributable)\./.test(mediaType);

export function partsOf({ bytes }: Content): Parts {
  const { manifests, config, layers, subject } = partsView(jsonIn(bytes));
  const blobs = [...(config ? [config] : []), ...layers].map(descriptorIn).filter((blob) => !isForeign(blob));
  return { manifests: manifests.map(descriptorIn), blobs, subject: subject?.digest };
}

/** How a list of referrers describes a manifest. */
export function asReferrer(manifest: Content): JsonObject {
  const { artifactType, config, annotations } = partsView(jsonIn(manifest.bytes));
  return { ...describe(manifest), artifactType: artifactType ?? config?.['mediaType'], annotations };
}

/** Where a registry without the referrers API keeps their list. Cosign's own tags begin with it too. */
export const tagFor = (digest: string): string => digest.replace(':', '-').slice(0, 71);
