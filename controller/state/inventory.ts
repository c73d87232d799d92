import { randomBytes } from 'node:crypto';
import type { Inventory } from '../../core/generated/inventory.ts';
import { equal, parseJson, type JsonObject } from '../../core/json/json.ts';
import { validator } from '../../core/json/validate.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { metadataOf, uidOf } from '../../core/kube/metadata.ts';
import { describeRef, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { secretValue } from '../../core/kube/secrets.ts';
import { INSTALLATION_LABEL } from '../../core/names.ts';
import { refuseNewerFormat } from '../../core/payload/formats.ts';
import { InputError } from '../../core/problems.ts';
import inventorySchema from '../../schemas/inventory.schema.json' with { type: 'json' };
import type { Client } from '../kube/client.ts';
import { formatFor, INVENTORY_FORMAT, inventoryRef, type Home } from '../model/records.ts';
import { compress, decompress } from './compression.ts';

const KEY = 'inventory.json.br';
/** No Secret has this resourceVersion, and an apply that creates one ignores it. RBAC cannot limit a POST by name. */
export const IF_ABSENT = '1';
const validate = validator<Inventory>(inventorySchema);

export function emptyInventory(): Inventory {
  const hashKey = randomBytes(32).toString('base64');
  return { formatVersion: formatFor([]), hashKey, secrets: {}, guarded: [], revisions: [], objects: [] };
}

export function recordSecret(home: Home, name: string, key: string, bytes: Buffer, extra?: JsonObject): KubeObject {
  return {
    ...SECRET,
    metadata: { name, namespace: home.namespace, labels: { [INSTALLATION_LABEL]: home.name }, ...extra },
    type: 'bindata.dev/record',
    data: { [key]: bytes.toString('base64') },
  };
}

/** The inventory in its Secret. A write fails if anyone else has written since our last read. */
export class InventoryStore {
  readonly ref: ObjectRef;
  readonly #client: Client;
  readonly #home: Home;
  #known: { readonly inventory: Inventory; readonly resourceVersion?: string; readonly uid?: string } | undefined;

  constructor(client: Client, home: Home) {
    this.#client = client;
    this.#home = home;
    this.ref = inventoryRef(home);
  }

  /** As it was last read or written. */
  get latest(): Inventory | undefined {
    return this.#known?.inventory;
  }

  /** Of the Secret, as it was last read or written. */
  get uid(): string | undefined {
    return this.#known?.uid;
  }

  /** Whether the removal of the operators has begun in this cluster. */
  get isRemoving(): boolean {
    return this.uid !== undefined && this.latest?.removing === this.uid;
  }

  async load(): Promise<Inventory | undefined> {
    const secret = await this.#client.get(this.ref);
    const { resourceVersion, uid } = metadataOf(secret);
    if (!secret) this.#known = undefined;
    else if (resourceVersion !== this.#known?.resourceVersion) {
      this.#known = { inventory: await decode(secret, describeRef(this.ref)), resourceVersion, uid };
    }
    return this.#known?.inventory;
  }

  async save(inventory: Inventory): Promise<void> {
    if (equal(inventory, this.#known?.inventory)) return;
    const bytes = await compress(Buffer.from(JSON.stringify(inventory)));
    // With a uid, the server does not create again what a removal has deleted meanwhile.
    const uid = inventory.removing === this.uid ? this.uid : undefined;
    const precondition = { resourceVersion: this.#known?.resourceVersion ?? IF_ABSENT, uid };
    const secret = recordSecret(this.#home, this.ref.name, KEY, bytes, precondition);
    const saved = await this.#client.apply(this.ref, secret, { metadataOnly: true });
    this.#known = { inventory, resourceVersion: metadataOf(saved).resourceVersion, uid: uidOf(saved) };
  }
}

async function decode(secret: KubeObject, file: string): Promise<Inventory> {
  const bytes = await decompress(secretValue(secret, KEY));
  if (!bytes) {
    const remedy =
      'Restore it from a backup, or delete it: bindata then rebuilds it from the revisions and the objects.';
    throw new InputError({ file, message: 'the inventory is damaged', remedy });
  }
  const value = parseJson(bytes.toString());
  refuseNewerFormat(value, INVENTORY_FORMAT, file);
  return validate(value, { file });
}
