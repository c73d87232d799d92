/** Reads the base image: its platforms, and where each has Node. */
import { posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { JsonObject } from '../../core/json/json.ts';
import { fields, listOf, mapping, mappings, text, texts, withDefault } from '../../core/json/view.ts';
import { mapLimited } from '../../core/lists.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { tarEntries } from '../../io/archive-stream.ts';
import { readVerified } from '../../io/digest.ts';
import { partsOf, type Blob, type Content, type ContentSource } from '../../oci/content.ts';
import { partIn } from '../../oci/copy.ts';
import { CORRUPT, descriptorIn, jsonIn } from '../../oci/manifest.ts';

/** One platform of the base. */
export type BaseImage = {
  readonly digest: string;
  readonly platform: JsonObject;
  readonly config: JsonObject;
  readonly layers: readonly JsonObject[];
  /** The command that starts Node in it. */
  readonly node: string;
};

const platformView = fields({ os: withDefault(text, ''), architecture: withDefault(text, ''), variant: text });
const manifestView = fields({
  manifests: listOf(fields({ digest: withDefault(text, ''), platform: mapping })),
  layers: mappings,
});
const configView = fields({ config: fields({ Entrypoint: texts, Cmd: texts }) });

const isNode = (command: string): boolean => /^node(js)?$/.test(posix.basename(command));

function nameOf(platform: JsonObject | undefined): string {
  const { os, architecture, variant } = platformView(platform);
  return [os, architecture, variant].filter(Boolean).join('/');
}

async function read<T>({ digest, pour }: Blob, reader: (chunks: AsyncIterable<Buffer>) => Promise<T>): Promise<T> {
  const results: T[] = [];
  await pour(async (chunks) => void results.push(await readVerified(chunks, digest, CORRUPT, reader)));
  return results[0] as T;
}

async function nodeIn(layer: AsyncIterable<Buffer>): Promise<string | undefined> {
  let found: string | undefined;
  for await (const { header, body } of tarEntries(layer)) {
    if (isNode(header.name) && header.type === 'file' && (header.mode ?? 0) & 0o001)
      found = posix.join('/', header.name);
    await body.cancel();
  }
  return found;
}

/** Most bases start Node themselves. Only where one does not are its files searched. */
async function findNode(config: JsonObject, layers: readonly Blob[]): Promise<string> {
  const { Entrypoint, Cmd } = configView(config).config;
  let node = [...Entrypoint, ...Cmd].find((word) => !/\s/.test(word) && isNode(word));
  for (const layer of layers.toReversed()) node ??= await read(layer, nodeIn);
  if (node !== undefined) return node;
  throw new InputError({ message: 'the base has no program named node', remedy: 'Use a base with Node 20 or later.' });
}

async function imageOf(source: ContentSource, manifest: Content, platform?: JsonObject): Promise<BaseImage> {
  const { layers } = manifestView(jsonIn(manifest.bytes));
  const [described] = partsOf(manifest).blobs;
  const config = mapping(described && jsonIn(await read(source.blob(described), buffer))) ?? {};
  const node = await findNode(
    config,
    layers.map((layer) => source.blob(descriptorIn(layer))),
  );
  return { digest: manifest.digest, platform: platform ?? { ...platformView(config) }, config, layers, node };
}

/** `linux/arm64` also stands for `linux/arm64/v8`. */
function narrowed<T extends { platform?: JsonObject }>(images: readonly T[], wanted: readonly string[]): T[] {
  const fits = (image: T, name: string): boolean => `${nameOf(image.platform)}/`.startsWith(`${name}/`);
  const lacking = wanted.find((name) => !images.some((image) => fits(image, name)));
  if (lacking !== undefined) {
    const remedy = suggest(
      lacking,
      images.map(({ platform }) => nameOf(platform)),
    );
    throw new InputError({ message: `the base has no platform ${lacking}`, remedy });
  }
  return images.filter((image) => wanted.length === 0 || wanted.some((name) => fits(image, name)));
}

/** An index also lists attestations, and may list Windows, where the controller's Pod cannot run. */
export async function readBase(
  source: ContentSource,
  root: Content,
  platforms: readonly string[],
): Promise<BaseImage[]> {
  const { manifests } = manifestView(jsonIn(root.bytes));
  if (manifests.length === 0) return narrowed([await imageOf(source, root)], platforms);
  const linux = manifests.filter(({ platform }) => platformView(platform).os === 'linux');
  if (linux.length === 0) throw new InputError({ message: 'the base has no image for Linux', remedy: 'Use another.' });
  return mapLimited(narrowed(linux, platforms), 4, async ({ digest, platform }) =>
    imageOf(source, await partIn({ source }, digest), platform),
  );
}
