import type { StoredRevision } from '../../core/generated/inventory.ts';
import { parseJson } from '../../core/json/json.ts';
import { fields, listOf, number, text, withDefault } from '../../core/json/view.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { annotationOf, describeRef, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { secretValue } from '../../core/kube/secrets.ts';
import { ourKeys } from '../../core/kube/values.ts';
import { memoized } from '../../core/memoized.ts';
import {
  CONTENT_HASH,
  INSTALLATION_LABEL,
  REVISION_PART_BYTES,
  REVISION_SLOTS,
  revisionName,
} from '../../core/names.ts';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { INDEX_FILE, openPayload, PAYLOAD_FORMAT, type Payload } from '../../core/payload/payload.ts';
import type { Client, Scope } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { revisionRefs, type Home, type Slot } from '../model/records.ts';
import { compress, decompress } from './compression.ts';
import { recordSecret } from './inventory.ts';

export const REVISION_FORMAT = 1;

const KEY = 'payload.br';
const headerView = fields({ files: listOf(fields({ path: text, size: withDefault(number, 0) })) });

/** A line of JSON that lists the files and their sizes, and then their bytes. */
function pack({ files }: Payload): Buffer {
  const listed = [...files].map(([path, bytes]) => ({ path, size: bytes.length }));
  const header = JSON.stringify({ formatVersion: REVISION_FORMAT, files: listed });
  return Buffer.concat([Buffer.from(`${header}\n`), ...files.values()]);
}

function unlessDamaged<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** What a later release has written is refused, and does not pass for damage. */
function unpack(bytes: Buffer, place: string): Payload | undefined {
  let offset = bytes.indexOf('\n') + 1;
  const header = unlessDamaged(() => parseJson(bytes.toString('utf8', 0, offset)));
  if (header === undefined) return undefined;
  refuseNewerFormat(header, REVISION_FORMAT, place);
  const files = new Map<string | undefined, Uint8Array>();
  for (const { path, size } of headerView(header).files) files.set(path, bytes.subarray(offset, (offset += size)));
  const payload = unlessDamaged(() => openPayload(place, (file) => files.get(file)));
  const index = payload ? undefined : unlessDamaged(() => parseJson(new TextDecoder().decode(files.get(INDEX_FILE))));
  if (index) refuseNewerFormat(index, PAYLOAD_FORMAT, `${place}/${INDEX_FILE}`);
  return payload;
}

/** Compression runs on another thread, so a caller with time to spare may start it early. */
export const packed = memoized((payload: Payload): Promise<Buffer> => compress(pack(payload)));

/** How many Secrets a payload takes. */
export async function countParts(payload: Payload): Promise<number> {
  return Math.ceil((await packed(payload)).length / REVISION_PART_BYTES);
}

export async function storePart(client: Client, ref: ObjectRef, payload: Payload, part: number): Promise<void> {
  const bytes = (await packed(payload)).subarray(part * REVISION_PART_BYTES, (part + 1) * REVISION_PART_BYTES);
  const annotations = { [CONTENT_HASH]: payload.index.digest };
  await client.apply(ref, recordSecret(payload.index, ref.name, KEY, bytes, { annotations }), { metadataOnly: true });
}

/** From its metadata alone. Whoever changes the data takes it out of our entry in managedFields. */
export function isUntouched(part: KubeObject | undefined, { digest }: StoredRevision): boolean {
  return part !== undefined && annotationOf(part, CONTENT_HASH) === digest && ourKeys(part).includes(KEY);
}

/** Has the inventory, and the Secrets of the payload, as well. */
export function recordsScope({ name, namespace }: Home): Scope {
  return { ...SECRET, namespace, labelSelector: `${INSTALLATION_LABEL}=${name}`, metadataOnly: true };
}

/** The slots that hold anything, for when no inventory lists them. */
export async function findSlots(client: Client, home: Home): Promise<Slot[]> {
  const names = ((await unless([403], client.list(recordsScope(home)))) ?? []).map(({ metadata }) => metadata.name);
  return Array.from({ length: REVISION_SLOTS }, (_item, slot) => {
    const prefix = revisionName(home.name, slot, 0).slice(0, -1);
    const parts = names.filter((name) => name.startsWith(prefix)).map((name) => Number(name.slice(prefix.length)) + 1);
    return { slot, parts: Math.max(0, ...parts.filter(Number.isInteger)) };
  }).filter(({ parts }) => parts > 0);
}

/** Gives undefined if a part is missing, damaged or not yet ours to read. */
export async function loadSlot(client: Client, home: Home, slot: Slot): Promise<Payload | undefined> {
  const refs = revisionRefs(home, slot);
  const parts = await Promise.all(refs.map((ref) => unless([403], client.get(ref))));
  const bytes = await decompress(Buffer.concat(parts.map((part) => secretValue(part, KEY))));
  return bytes && unpack(bytes, refs.map(describeRef).join(', '));
}

export async function loadRevision(client: Client, home: Home, revision: StoredRevision): Promise<Payload | undefined> {
  const payload = await loadSlot(client, home, revision);
  return payload?.index.digest === revision.digest ? payload : undefined;
}

export async function isPresent(client: Client, home: Home, revision: StoredRevision): Promise<boolean> {
  const parts = await Promise.all(revisionRefs(home, revision).map((ref) => client.get(ref, { metadataOnly: true })));
  return parts.every((part) => part !== undefined);
}
