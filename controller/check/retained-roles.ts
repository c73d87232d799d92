import * as permissions from '../../core/install/permissions.ts';
import { canonicalJson, withValue } from '../../core/json/json.ts';
import { BINDINGS, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, ROLE, ROLE_BINDING } from '../../core/kube/kinds.ts';
import { unique } from '../../core/lists.ts';
import { CONTENT_HASH, controllerName, INSTALLATION_LABEL, retainedRoleName } from '../../core/names.ts';
import { annotationOf, isKind, refOf, type ObjectRef } from '../../core/kube/object.ts';
import type { Payload } from '../../core/payload/payload.ts';
import { lacking, rolesFor, type Permission } from '../../core/kube/rbac.ts';
import type { Inventory } from '../../core/generated/inventory.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, unless } from '../kube/errors.ts';
import { shortHash } from '../compare/field-managers.ts';
import { uidOf } from '../compare/ownership.ts';
import { isAllowed } from './access.ts';
import { pluralsOf } from './preflight.ts';
import { guardedRefs } from '../plan/finalizers.ts';
import { guardedNamespaces, type Brief } from '../observe/observe.ts';
import { backoff, sleep } from '../../io/retry.ts';

const PROPAGATION_ATTEMPTS = 8;

function refsIn(installation: string, namespace: string | undefined): ObjectRef[] {
  const kinds = namespace === undefined ? [CLUSTER_ROLE_BINDING, CLUSTER_ROLE] : [ROLE_BINDING, ROLE];
  return kinds.map((kind) => ({ ...kind, namespace, name: retainedRoleName(installation) }));
}

const namespacesIn = ({ objects }: Inventory): (string | undefined)[] => [
  undefined,
  ...objects.map((r) => r.namespace),
];

export function retainedRoleRefs(installation: string, inventory: Inventory): ObjectRef[] {
  return unique(namespacesIn(inventory)).flatMap((namespace) => refsIn(installation, namespace));
}

/**
 * install/ grants permissions by name, for its own payload alone. This is the controller's role for everything else that
 * it still has to read, repair or prune. It shrinks as an update goes on, and is deleted when nothing is left.
 */
export class RetainedRights {
  readonly #client: Client;
  readonly #image: Payload;
  #granted = '';
  #namespaces: (string | undefined)[] = [];

  constructor(client: Client, image: Payload) {
    this.#client = client;
    this.#image = image;
  }

  async update(brief: Brief): Promise<void> {
    const extra = [
      ...lacking(this.#needed(brief), permissions.installedPermissions(this.#image)),
      // Granted again here, so that the finalizers can still be taken off while install/ is being deleted.
      ...permissions.permissionsToRemoveFinalizers(guardedRefs(brief.inventory)),
    ];
    const wanted = shortHash(canonicalJson(extra));
    if (wanted === this.#granted) return;

    const { name, namespace: home } = this.#image.index;
    const owner = await unless([403], this.#client.get({ ...CLUSTER_ROLE, name: controllerName(name) }));
    // Without install/ there is no account to grant anything to.
    if (!owner) return;
    const metadata = {
      name: retainedRoleName(name),
      labels: { [INSTALLATION_LABEL]: name },
      annotations: { [CONTENT_HASH]: wanted },
    };
    const account = { name: controllerName(name), namespace: home };
    const absent = new Set<string | undefined>();
    for (const object of rolesFor(extra, metadata, account)) {
      const ref = refOf(object);
      if (annotationOf(await this.#client.get(ref, { metadataOnly: true }), CONTENT_HASH) === wanted) continue;
      try {
        // A Role has to outlast install/ for a moment, and goes with its namespace.
        const owners = ref.namespace === undefined ? [{ ...refOf(owner), uid: uidOf(owner) }] : undefined;
        await this.#client.apply(ref, withValue(object, ['metadata', 'ownerReferences'], owners), {
          metadataOnly: true,
        });
        if (isKind(ref, ...BINDINGS))
          await this.#awaitEffect(extra.findLast((permission) => permission.namespace === ref.namespace));
      } catch (error) {
        // Its namespace has yet to be created, or is being deleted.
        if (!hasCode(error, 403, 404) || ref.namespace === undefined) throw error;
        absent.add(ref.namespace);
      }
    }

    const inUse = unique(extra.map((permission) => permission.namespace));
    const unused = unique([...this.#namespaces, ...namespacesIn(brief.inventory)]).filter((n) => !inUse.includes(n));
    for (const ref of unused.flatMap((namespace) => refsIn(name, namespace))) {
      if (await this.#client.get(ref, { metadataOnly: true })) await this.#client.delete(ref);
    }
    this.#namespaces = inUse;
    this.#granted = absent.size === 0 ? wanted : '';
  }

  #needed(brief: Brief): Permission[] {
    const { inventory, revisions, tracked } = brief;
    const plurals = pluralsOf(this.#client, this.#image);
    const others = [...revisions.values()].filter((payload) => payload !== this.#image);
    return [
      ...permissions.permissionsToRecord(
        this.#image.index,
        Math.max(1, ...inventory.revisions.map(({ parts }) => parts)),
      ),
      ...others.flatMap((payload) => permissions.permissionsOver(payload, pluralsOf(this.#client, payload))),
      ...inventory.objects.flatMap((record) => [
        ...permissions.permissionsToRead(record, plurals),
        ...permissions.permissionsToRemove(record, plurals),
      ]),
      ...permissions.permissionsToTrack(tracked),
      ...permissions.permissionsToAddFinalizers([
        ...guardedNamespaces(brief),
        ...guardedRefs(inventory).map((ref) => ref.namespace),
      ]),
    ];
  }

  /** The authorizer learns of a new role through a watch of its own. */
  async #awaitEffect(permission: Permission | undefined): Promise<void> {
    for (let attempt = 0; permission && attempt < PROPAGATION_ATTEMPTS; attempt++) {
      if (await isAllowed(this.#client, permission)) return;
      await sleep(backoff(attempt, 20, 1000), this.#client.signal);
    }
  }
}
