import type { Notice } from '../../core/generated/installation.ts';
import { crdView } from '../../core/crd/definition.ts';
import { text } from '../../core/json/view.ts';
import { CONVERSION_CA } from '../../core/kube/certificates.ts';
import { ENDPOINT_SLICE, SERVICE } from '../../core/kube/kinds.ts';
import { managedFieldsOf, manages } from '../../core/kube/managed-fields.ts';
import { describeRef, labelOf, qualifiedName, refOf } from '../../core/kube/object.ts';
import type { KubeObject, ObjectRef } from '../../core/kube/object.ts';
import { clientConfigsOf, isInjectedByProvider, type ClientConfigView } from '../../core/kube/webhooks.ts';
import { endpointSliceView } from '../../core/kube/workload-status.ts';
import { conversionOf } from '../../core/payload/facts.ts';
import type { Source } from '../model/change.ts';
import { READY, waiting, worstOf, type Health } from '../model/health.ts';
import type { Observed } from '../model/snapshot.ts';
import { trustHealth, type Seen } from './trust.ts';

export const hasReadyEndpoint = (
  { namespace, name }: Pick<ObjectRef, 'namespace' | 'name'>,
  cluster: Observed,
): boolean =>
  cluster
    .list(ENDPOINT_SLICE, namespace)
    .filter((slice) => labelOf(slice, 'kubernetes.io/service-name') === name)
    .some((slice) => endpointSliceView(slice).endpoints.some(({ conditions }) => conditions.ready !== false));

function callability(holder: KubeObject, client: ClientConfigView, hasCa: boolean, cluster: Observed): Health {
  if (!hasCa && isInjectedByProvider(holder)) {
    return waiting(`waiting for the CA to be injected into ${describeRef(refOf(holder))}`);
  }
  const { namespace, name } = client.service ?? {};
  // A Service that the payload does not hold is not observed.
  if (name === undefined || !cluster.get({ ...SERVICE, namespace, name })) return READY;
  const lack = `webhook Service ${qualifiedName({ namespace, name })} has no ready endpoint`;
  return hasReadyEndpoint({ namespace, name }, cluster) ? READY : waiting(lack);
}

/** For a webhook configuration or an APIService. */
export function callerHealth(caller: KubeObject, { payload }: Source, seen: Seen): Health {
  return worstOf(
    clientConfigsOf(caller).flatMap((client) => [
      callability(caller, client, Boolean(client.caBundle), seen.cluster),
      trustHealth(refOf(caller), client, payload, seen),
    ]),
  );
}

/** A conversion webhook answers only once its operator runs, so it counts with the stage's other webhooks. */
export function conversionHealth(crd: KubeObject, { entry, payload }: Source, seen: Seen): Health {
  const client = crdView({ spec: { conversion: conversionOf(entry, payload) } }).spec.conversion.webhook?.clientConfig;
  if (!client) return READY;
  return worstOf([
    callability(crd, client, hasClientField(crd, 'caBundle'), seen.cluster),
    trustHealth(entry, { ...client, caBundle: text(crd[CONVERSION_CA]) }, payload, seen),
  ]);
}

/** Only a CRD's metadata is observed, but that tells which fields it has. */
export function hasClientField(crd: KubeObject, field: string): boolean {
  return managedFieldsOf(crd).some((entry) => manages(entry, 'spec', 'conversion', 'webhook', 'clientConfig', field));
}

/** For a CRD that stays when its operator goes. Switching conversion off could lose data, so that is left to a person. */
export function conversionNotice(crd: KubeObject): Notice | undefined {
  const message =
    `CRD ${crd.metadata.name} is kept without the operator that served its conversion webhook. Requests that need a ` +
    'conversion fail, which can hold up the deletion of namespaces, until the operator is back or the CRD is deleted';
  return hasClientField(crd, 'service') ? { reason: 'ConversionUnavailable', message } : undefined;
}
