import { isWorkload, SERVICE } from '../../core/kube/kinds.ts';
import { qualifiedName, type KubeObject } from '../../core/kube/object.ts';
import { closedToPods, lockoutsBy, type Lockout } from '../../core/kube/own-pods.ts';
import { isBehind } from '../../core/kube/services.ts';
import { clientConfigView, clientsOf } from '../../core/kube/webhooks.ts';
import { ofKind, type Manifest } from '../model/manifest.ts';

export { clientsOf, mapClients } from '../../core/kube/webhooks.ts';

export type ServiceName = { readonly name: string; readonly namespace?: string };

/** The Services that the API server calls on behalf of a webhook configuration, CRD or APIService. */
export function callsOf(object: KubeObject): ServiceName[] {
  return clientsOf(object).flatMap((client) => {
    const { name, namespace } = clientConfigView(client).service ?? {};
    return name ? [{ name, namespace }] : [];
  });
}

export function calls(caller: KubeObject, { metadata }: KubeObject): boolean {
  return callsOf(caller).some(({ name, namespace }) => name === metadata.name && namespace === metadata.namespace);
}

/** The Services among `manifests` that any of `callers` calls. */
export function calledServices<T extends Manifest>(
  manifests: readonly T[],
  callers: readonly Manifest[] = manifests,
): T[] {
  const called = new Set(callers.flatMap(({ object }) => callsOf(object)).map(qualifiedName));
  return ofKind(manifests, SERVICE).filter(({ object }) => called.has(qualifiedName(object.metadata)));
}

export const selects = (service: KubeObject, workload: KubeObject): boolean =>
  isWorkload(workload) && isBehind(workload, service);

/** A webhook with `matchConditions` is taken to have thought of its own Pods, since those are not evaluated here. */
export function lockoutsAmong(configuration: KubeObject, manifests: readonly Manifest[]): Lockout[] {
  const closed = closedToPods(configuration).filter(({ matchConditions }) => matchConditions.length === 0);
  return closed.flatMap((webhook) =>
    lockoutsBy(
      webhook,
      manifests.map(({ object }) => object),
    ),
  );
}
