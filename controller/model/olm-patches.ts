/** The patches of `migrate`. Each is made from the object as it is just then, since OLM writes it too. */
import { withValue, type JsonObject } from '../../core/json/json.ts';
import { mappings } from '../../core/json/view.ts';
import { isTerminating, metadataOf } from '../../core/kube/metadata.ts';
import { labelsOf, type KubeObject } from '../../core/kube/object.ts';
import { webhooksOf } from '../../core/kube/webhooks.ts';
import { LEFT_BY_OLM, LEFT_FOR, MIGRATING } from '../../core/names.ts';
import * as olm from './olm.ts';

const OWNER_LABELS = [olm.OLM_OWNER, olm.OLM_OWNER_KIND, olm.OLM_OWNER_NAMESPACE, olm.OLM_COPIED_FROM];

const isConversion = ({ type }: { readonly type?: string }): boolean => type === 'ConversionWebhook';
const without = (labels: readonly string[]): JsonObject => Object.fromEntries(labels.map((label) => [label, null]));

export const conversionCrdsOf = (csv: KubeObject): string[] =>
  olm.csvView(csv).spec.webhookdefinitions.flatMap((it) => (isConversion(it) ? it.conversionCRDs : []));

/**
 * As a ClusterServiceVersion goes, OLM switches off the conversions that it names. But OLM also takes the certificate
 * from a Deployment that has no webhook, and the port from its Service, so a port's last webhook is replaced by one
 * that matches no request.
 */
export function holding(csv: KubeObject): JsonObject {
  const definitions = olm.csvView(csv).spec.webhookdefinitions;
  const admission = definitions.filter((definition) => !isConversion(definition));
  const placeholders = definitions
    .filter(
      (it) => !admission.some((to) => to.deploymentName === it.deploymentName && to.containerPort === it.containerPort),
    )
    .map(({ json }, place) => ({
      ...json,
      type: 'ValidatingAdmissionWebhook',
      generateName: `unused-${place}.migrate.bindata.dev`,
      conversionCRDs: undefined,
      rules: undefined,
    }));
  const { finalizers } = metadataOf(csv);
  // The server refuses a new finalizer on what is being deleted.
  const added = isTerminating(csv) || finalizers.includes(MIGRATING) ? [] : [MIGRATING];
  const webhookdefinitions = [...admission.map(({ json }) => json), ...placeholders];
  return {
    metadata: { finalizers: [...finalizers, ...added] },
    spec: definitions.some(isConversion) ? { webhookdefinitions } : undefined,
  };
}

/** OLM's own finalizer is still there only if OLM does not run, and then has nothing left to delete. */
export function releasing(csv: KubeObject): JsonObject {
  const finalizers = metadataOf(csv).finalizers.filter((name) => name !== MIGRATING && name !== olm.OLM_FINALIZER);
  return { metadata: { finalizers } };
}

export function detaching(object: KubeObject, installation: string, operator: string | undefined): JsonObject {
  const owners = mappings(object.metadata['ownerReferences']);
  const others = owners.filter((owner) => owner['kind'] !== olm.CSV.kind);
  return {
    metadata: {
      labels: { ...without(OWNER_LABELS), [LEFT_BY_OLM]: installation },
      annotations: { [LEFT_FOR]: operator },
      ownerReferences: others.length < owners.length ? others : undefined,
    },
  };
}

/** OLM creates the Operator object again for as long as anything has its label. */
export function keeping(object: KubeObject): JsonObject {
  const components = Object.keys(labelsOf(object)).filter((label) => label.startsWith(olm.OLM_COMPONENT));
  const labels = without([LEFT_BY_OLM, olm.OLM_MANAGED, ...components]);
  return { metadata: { labels, annotations: without([LEFT_FOR]) } };
}

const bundleOf = (caBundle = ''): string => Buffer.from(caBundle, 'base64').toString();

export const trusts = (configuration: KubeObject, certificates: string): boolean =>
  webhooksOf(configuration).every(({ clientConfig }) => bundleOf(clientConfig.caBundle).includes(certificates));

export function trusting(configuration: KubeObject, certificates: string): JsonObject {
  const webhooks = webhooksOf(configuration).map(({ json, clientConfig }) => {
    const caBundle = Buffer.from(`${bundleOf(clientConfig.caBundle)}\n${certificates}`).toString('base64');
    return withValue(json, ['clientConfig', 'caBundle'], caBundle);
  });
  return { webhooks };
}
