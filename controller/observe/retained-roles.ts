import { CLUSTER_ROLE } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { annotationOf, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { mapLimited, unique } from '../../core/lists.ts';
import { CONTENT_HASH, controllerName } from '../../core/names.ts';
import * as roles from '../compare/retained-roles.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import type { Records, RoleDrift } from '../model/snapshot.ts';

export const NO_DRIFT: RoleDrift = { outdated: [], unused: [] };

/** The controller may not list or watch roles, so it reads its own only until it has found them right. */
export class RetainedRoleReader {
  readonly #client: Client;
  #confirmed = '';
  #namespaces: (string | undefined)[] = [];

  constructor(client: Client) {
    this.#client = client;
  }

  async drift(records: Records): Promise<RoleDrift> {
    const needed = roles.retainedPermissions(records, (payload) => this.#client.discovery.pluralsFor(payload));
    const hash = roles.permissionsHash(needed);
    if (hash === this.#confirmed) return NO_DRIFT;
    const home = records.bundledPayload.index;
    const owner = await unless([403], this.#read({ ...CLUSTER_ROLE, name: controllerName(home.name) }));
    // Without install/ there is no account to grant anything to.
    if (!owner) return NO_DRIFT;

    const outdated = await mapLimited(roles.retainedRoles(needed, home, owner), 4, async (role) =>
      annotationOf(await this.#read(refOf(role.object)), CONTENT_HASH) === hash ? [] : [role],
    );
    const inUse = unique(needed.map((permission) => permission.namespace));
    const known = unique([...this.#namespaces, ...inUse, ...roles.namespacesIn(records.inventory)]);
    const idle = known.filter((namespace) => !inUse.includes(namespace));
    const unused = await presentAmong(
      this.#client,
      idle.flatMap((namespace) => roles.retainedRoleRefs(home.name, namespace)),
    );
    const drift = { outdated: outdated.flat(), unused };
    [this.#confirmed, this.#namespaces] = roles.hasDrift(drift) ? ['', known] : [hash, inUse];
    return drift;
  }

  #read(ref: ObjectRef): Promise<KubeObject | undefined> {
    return this.#client.get(ref, { metadataOnly: true });
  }
}

export async function presentAmong(client: Client, refs: readonly ObjectRef[]): Promise<ObjectRef[]> {
  const found = await mapLimited(refs, 4, (ref) => unless([403], client.get(ref, { metadataOnly: true })));
  return refs.filter((_ref, place) => found[place] && !isTerminating(found[place]));
}
