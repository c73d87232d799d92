import * as kinds from '../../core/kube/kinds.ts';
import type { Kind } from '../../core/kube/kinds.ts';
import { isTerminating } from '../../core/kube/metadata.ts';
import { identityOf, isKind, labelOf, refOf, type KubeObject, type ObjectRef } from '../../core/kube/object.ts';
import { bindingView } from '../../core/kube/rbac.ts';
import { mapLimited, unique } from '../../core/lists.ts';
import { controllerName, INSTALLATION_LABEL, inventoryName } from '../../core/names.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { visitResources } from '../kube/resources.ts';
import type { Census, Neighbour } from '../model/remains.ts';
import { InventoryStore } from '../state/inventory.ts';

export async function takeCensus(client: Client, crd: string): Promise<Census> {
  if (!client.discovery.findCrd(crd)) return { crd, count: 0, samples: [], unreadable: 'no version of it is served' };
  const samples = new Map<string, Census['samples'][number]>();
  let count = 0;
  const unreadable = await visitResources(client, [crd], (resource) => {
    const installation = productOf(resource);
    samples.set(`${resource.metadata.namespace} ${installation}`, { ...refOf(resource), installation });
    count++;
  });
  return { crd, count, samples: [...samples.values()], unreadable };
}

const productOf = (object: KubeObject): string | undefined => labelOf(object, INSTALLATION_LABEL);

async function labelled(client: Client, of: readonly Kind[], metadataOnly: boolean): Promise<KubeObject[]> {
  const scopes = of.map((kind) => ({ ...kind, labelSelector: INSTALLATION_LABEL, metadataOnly }));
  return (await mapLimited(scopes, 4, (scope) => client.list(scope))).flat().filter((it) => !isTerminating(it));
}

function rolesOf(name: string, rbac: readonly KubeObject[]): KubeObject[] {
  const bound = rbac
    .filter((object) => productOf(object) === name && isKind(object, ...kinds.BINDINGS))
    .map((binding) => {
      const { roleRef } = bindingView(binding);
      const namespace = roleRef.kind === kinds.ROLE.kind ? binding.metadata.namespace : undefined;
      return identityOf({ apiVersion: binding.apiVersion, ...roleRef, namespace });
    });
  return rbac.filter(
    (role) => isKind(role, ...kinds.ROLES) && (productOf(role) === name || bound.includes(identityOf(refOf(role)))),
  );
}

async function recordedBy(client: Client, name: string, secrets: readonly KubeObject[]): Promise<ObjectRef[]> {
  const namespace = secrets.find((secret) => secret.metadata.name === inventoryName(name))?.metadata.namespace;
  if (namespace === undefined) return [];
  const inventory = await new InventoryStore(client, { name, namespace }).load();
  // A CRD that has left a payload is no longer that product's concern, unless it has resources of the kind.
  const records = inventory?.objects.filter((record) => !(record.released && isKind(record, kinds.CRD))) ?? [];
  return [{ ...kinds.NAMESPACE, name: namespace }, ...records];
}

/** Every product in the cluster: whatever has an Installation or an inventory, or still runs an operator. */
export async function observeProducts(client: Client): Promise<Neighbour[]> {
  const [installations, found, rbac] = await Promise.all([
    unless([404], client.list({ ...kinds.INSTALLATION, metadataOnly: true })),
    labelled(client, [...kinds.WORKLOADS, kinds.NAMESPACE, kinds.SECRET], true),
    labelled(client, [...kinds.ROLES, ...kinds.BINDINGS], false),
  ]);
  const productsOf = (belongs: (object: KubeObject, name: string) => boolean): string[] =>
    found.flatMap((object) => [productOf(object) ?? ''].filter((name) => belongs(object, name)));
  const secrets = found.filter((object) => isKind(object, kinds.SECRET));
  const installed = [
    ...(installations ?? []).map(({ metadata }) => metadata.name),
    ...productsOf((it, name) => isKind(it, kinds.SECRET) && it.metadata.name === inventoryName(name)),
  ];
  // A controller outlasts its Installation, and has nothing to do then.
  const running = productsOf((it, name) => kinds.isWorkload(it) && it.metadata.name !== controllerName(name));
  return mapLimited(unique([...installed, ...running]), 4, async (name) => ({
    name,
    isInstalled: installed.includes(name),
    refs: [...found.filter((it) => productOf(it) === name).map(refOf), ...(await recordedBy(client, name, secrets))],
    roles: rolesOf(name, rbac),
  }));
}
