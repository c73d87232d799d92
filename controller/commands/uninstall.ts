import * as kinds from '../../core/kube/kinds.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { summarize } from '../../core/lists.ts';
import { INSTALLATION_LABEL, inventoryName } from '../../core/names.ts';
import { refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import type { Notice } from '../../core/generated/installation.ts';
import { readInstallation } from '../bootstrap.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { Lease } from '../kube/lease.ts';
import { managedFieldsHash } from '../compare/field-managers.ts';
import { uidOf } from '../compare/ownership.ts';
import { conversionNotice } from '../compare/readiness.ts';
import { isExempt } from '../compare/object.ts';
import { isTerminating } from '../compare/workloads.ts';
import { guardScope, release } from '../plan/finalizers.ts';
import { installationRef } from '../model/installation.ts';
import { InventoryStore, type Home } from '../state/inventory.ts';
import { tearDown } from '../teardown.ts';
import { backoff, sleep } from '../../io/retry.ts';
import { persist, underLease, type OnWait } from './foreground.ts';
import { unknownInstallation } from './status.ts';

export type UninstallOptions = {
  readonly deleteCrds: boolean;
  readonly leaseDurationMs: number;
  readonly onWait: OnWait;
  readonly onRemoved: (ref: ObjectRef) => void;
};

export type Uninstalled = { readonly keptCrds: string[]; readonly notices: Notice[] };

/** `apply` makes these outside the inventory. */
const POLICY_KINDS = [kinds.ADMISSION_POLICY_BINDING, kinds.ADMISSION_POLICY];

/** What is found by its label when the inventory has gone with its namespace. None of it holds data. */
const LEFTOVER_KINDS = [
  ...kinds.WEBHOOK_CONFIGURATIONS,
  kinds.API_SERVICE,
  ...POLICY_KINDS,
  kinds.DEPLOYMENT,
  kinds.DAEMON_SET,
  kinds.SERVICE,
  ...kinds.BINDINGS,
  ...kinds.ROLES,
  kinds.SERVICE_ACCOUNT,
];

/** Those that bindata wrote. What install/ holds has the label too, but belongs to whoever applied it. */
async function ours(client: Client, kind: Kind, installation: string): Promise<KubeObject[]> {
  const scope = { ...kind, labelSelector: `${INSTALLATION_LABEL}=${installation}`, metadataOnly: true };
  const labelled = (await unless([403, 404], client.list(scope))) ?? [];
  return labelled.filter((object) => managedFieldsHash(object) !== undefined && !isExempt(object));
}

async function removeAll(
  client: Client,
  objects: readonly KubeObject[],
  { onRemoved }: UninstallOptions,
): Promise<void> {
  for (const object of objects.filter((candidate) => !isTerminating(candidate))) {
    await client.delete(refOf(object), uidOf(object));
    onRemoved(refOf(object));
  }
}

/** While the operators still run, so that they can clean up after their resources and take their finalizers off. */
async function deleteCrds(client: Client, name: string, options: UninstallOptions): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    const crds = await ours(client, kinds.CRD, name);
    if (crds.length === 0) return;
    await removeAll(client, crds, options);
    if (attempt > 2)
      options.onWait(`waiting for the resources of ${summarize(crds.map((crd) => crd.metadata.name))} to be deleted`);
    await sleep(backoff(attempt, 100, 2000), client.signal);
  }
}

async function homeOf(client: Client, name: string, namespace: string | undefined): Promise<Home | undefined> {
  const scope = {
    ...kinds.SECRET,
    name: inventoryName(name),
    labelSelector: `${INSTALLATION_LABEL}=${name}`,
    metadataOnly: true,
  };
  const found = namespace ?? (await client.list(scope))[0]?.metadata.namespace;
  const live =
    found === undefined ? undefined : await client.get({ ...kinds.NAMESPACE, name: found }, { metadataOnly: true });
  return live && !isTerminating(live) ? { name, namespace: live.metadata.name } : undefined;
}

/** If a controller holds the Lease, the removing is left to it. */
export async function uninstall(client: Client, name: string, options: UninstallOptions): Promise<Uninstalled> {
  const { onWait, onRemoved, leaseDurationMs: durationMs } = options;
  const [installation] = await Promise.all([readInstallation(client, name), client.discover()]);
  const home = await homeOf(client, name, installation?.status.namespace);
  if (!installation && !home) {
    const traces = await Promise.all(
      [kinds.CRD, kinds.NAMESPACE, ...LEFTOVER_KINDS].map((kind) => ours(client, kind, name)),
    );
    if (traces.flat().length === 0) throw await unknownInstallation(client, name);
  }
  const lease =
    home && new Lease(client, { installation: name, namespace: home.namespace, role: 'uninstall', durationMs });

  const hasInventory = home !== undefined && (await new InventoryStore(client, home).load()) !== undefined;

  if (options.deleteCrds && installation && lease) {
    // A controller would otherwise restore each CRD as it goes.
    await persist(client, onWait, () => client.patch(installationRef(name), { spec: { suspend: true } }));
    const isSuspended = async (): Promise<true | undefined> => {
      const now = await readInstallation(client, name);
      return now?.status.observedGeneration === now?.generation || undefined;
    };
    await underLease(client, lease, onWait, () => Promise.resolve(true), isSuspended);
  }
  if (options.deleteCrds) await persist(client, onWait, () => deleteCrds(client, name, options));
  if (installation) await persist(client, onWait, () => client.delete(installationRef(name), installation.uid));

  if (home && lease) {
    const isDoneByController = async (): Promise<'controller' | undefined> => {
      onWait('waiting for the controller to remove the operators');
      const inventory = await new InventoryStore(client, home).load();
      // A controller whose Installation went with the CRD keeps the Lease, but writes nothing.
      if (inventory?.orphaned) await tearDown(client, home, onRemoved);
      return inventory ? undefined : 'controller';
    };
    const here = (leader: Client): Promise<'us'> => tearDown(leader, home, onRemoved).then(() => 'us');
    const doneBy = await underLease<string>(client, lease, onWait, here, isDoneByController);
    if (doneBy === 'us') await persist(client, onWait, () => client.delete(lease.ref));
  }
  return persist(client, onWait, async () => {
    for (const secret of (await unless([403], client.list(guardScope(name)))) ?? [])
      await release(client, refOf(secret), name);
    for (const kind of hasInventory ? POLICY_KINDS : LEFTOVER_KINDS)
      await removeAll(client, await ours(client, kind, name), options);
    const crds = await ours(client, kinds.CRD, name);
    return {
      keptCrds: crds.map((crd) => crd.metadata.name),
      notices: crds.flatMap((crd) => conversionNotice(crd) ?? []),
    };
  });
}
