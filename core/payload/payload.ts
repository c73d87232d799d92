import indexSchema from '../../schemas/index.schema.json' with { type: 'json' };
import { refuseNewerFormat } from './formats.ts';
import { sha256 } from '../hash.ts';
import { canonicalJson, parseJson, type Json } from '../json/json.ts';
import { hasTagOrDigest, versionToTag } from '../kube/image.ts';
import { isKubeObject, type KubeObject } from '../kube/object.ts';
import { InputError, messageOf, type Problem } from '../problems.ts';
import type { IndexedObject, PayloadIndex } from '../generated/index.ts';
import { validator } from '../json/validate.ts';
import { readWritten } from '../yaml/written.ts';
import { parseYaml } from '../yaml/yaml.ts';

export const PAYLOAD_FORMAT = 2;
export const INDEX_FILE = 'index.json';

const REGENERATE = 'Run "bindata generate" to write the payload again.';
const validateIndex = validator<PayloadIndex>(indexSchema);

/** An index with the verified bytes of every object. Nothing is parsed until someone asks for it. */
export type Payload = {
  readonly index: PayloadIndex;
  readonly files: ReadonlyMap<string, Uint8Array>;
};

/** Gives a file of the payload by its path in the index, or undefined if it is missing. */
export type ReadFile = (file: string) => Uint8Array | undefined;

export type UnsealedIndex = Omit<PayloadIndex, 'digest' | 'version'> & { version?: string };

/** A reader of format 1 would pass over each of these, and install the payload all the same. */
export function formatOf({
  readiness,
  protect,
  upgradeFrom,
  retire,
  operators,
  objects,
}: Omit<UnsealedIndex, 'formatVersion'>): number {
  const unknownToFirst = [
    readiness,
    protect,
    upgradeFrom,
    retire,
    operators.some(({ enabled }) => enabled === false),
    objects.some(({ hook, generated, optional }) => hook ?? generated ?? optional),
  ];
  return unknownToFirst.some(Boolean) ? PAYLOAD_FORMAT : 1;
}

const versionFrom = (digest: string): string => digest.slice(0, 12);

/** Adds the digest, which covers the rest of the index and through its hashes every object. */
export function sealIndex({ formatVersion, name, version, ...rest }: UnsealedIndex): PayloadIndex {
  const digest = sha256(canonicalJson({ formatVersion, name, version, ...rest }));
  return { formatVersion, name, version: version ?? versionFrom(digest), digest, ...rest };
}

function isSealed({ digest, version, ...rest }: PayloadIndex): boolean {
  return sealIndex({ ...rest, version: version === versionFrom(digest) ? undefined : version }).digest === digest;
}

/** Checks the format version and the shape, but not the digest. */
export function parseIndex(bytes: Uint8Array, file: string): PayloadIndex {
  let value: Json;
  try {
    value = parseJson(new TextDecoder().decode(bytes));
  } catch (error) {
    throw new InputError({ file, message: `not valid JSON: ${messageOf(error)}`, remedy: REGENERATE });
  }
  refuseNewerFormat(value, PAYLOAD_FORMAT, file);
  return validateIndex(value, { file });
}

/** Opens a payload whole or not at all. `place` names it in errors. */
export function openPayload(place: string, read: ReadFile): Payload {
  const file = `${place}/${INDEX_FILE}`;
  const indexBytes = read(INDEX_FILE);
  if (!indexBytes) {
    const remedy = 'Run "bindata generate", or name the folder that it wrote.';
    throw new InputError({ file: place, message: `not a payload: it has no ${INDEX_FILE}`, remedy });
  }
  const index = parseIndex(indexBytes, file);
  if (!isSealed(index))
    throw new InputError({ file, message: 'damaged: its digest does not match', remedy: REGENERATE });

  const files = new Map([[INDEX_FILE, indexBytes]]);
  const problems: Problem[] = [];
  for (const entry of index.objects) {
    const found = read(entry.file);
    const intact = found && intactBytes(found, entry.hash);
    const message = found ? `damaged: its hash differs from the one in ${INDEX_FILE}` : 'missing from the payload';
    if (intact) files.set(entry.file, intact);
    else problems.push({ file: `${place}/${entry.file}`, message, remedy: REGENERATE });
  }
  if (problems.length > 0) throw new InputError(problems);
  return { index, files };
}

/** Git may check the files out with CRLF. The generator writes no carriage return, so dropping them is safe. */
function intactBytes(bytes: Uint8Array, hash: string): Uint8Array | undefined {
  if (sha256(bytes) === hash) return bytes;
  const unixBytes = bytes.filter((byte) => byte !== 0x0d);
  return sha256(unixBytes) === hash ? unixBytes : undefined;
}

export function bytesOf(payload: Payload, entry: IndexedObject): Uint8Array {
  const bytes = payload.files.get(entry.file);
  if (!bytes) throw new Error(`${entry.file} is not part of payload ${payload.index.version}`);
  return bytes;
}

export function parseObject(payload: Payload, entry: IndexedObject): KubeObject {
  const text = new TextDecoder().decode(bytesOf(payload, entry));
  const object = readWritten(text) ?? parseYaml(text, entry.file)[0]?.value;
  if (isKubeObject(object)) return object;
  throw new InputError({ file: entry.file, message: 'not a Kubernetes object', remedy: REGENERATE });
}

/** The controller's image, tagged with the payload's version unless the config gave it a tag or digest. */
export function controllerImageOf({ controller, version }: PayloadIndex): string | undefined {
  if (!controller) return undefined;
  return hasTagOrDigest(controller.image) ? controller.image : `${controller.image}:${versionToTag(version)}`;
}
