import { compareText, withValue, type JsonObject } from '../../core/json/json.ts';
import { CRD, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS } from '../../core/kube/kinds.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { ofKind } from '../model/manifest.ts';
import { bundleError, requiredText, type Bundle } from './bundle.ts';
import { serviceReference, webhookDefinitions, webhookEndpoint } from './services.ts';
import { type WebhookDefinitionView } from './csv.ts';

const CONVERSION = 'ConversionWebhook';
const ADMISSION = [
  { type: 'MutatingAdmissionWebhook', kind: MUTATING_WEBHOOKS, suffix: 'mutating' },
  { type: 'ValidatingAdmissionWebhook', kind: VALIDATING_WEBHOOKS, suffix: 'validating' },
];
const COPIED_FIELDS = ['failurePolicy', 'matchPolicy', 'objectSelector', 'rules', 'timeoutSeconds'];

function definitionsOf(bundle: Bundle, type: string): WebhookDefinitionView[] {
  return webhookDefinitions(bundle).filter((definition) => {
    const own = requiredText(bundle, definition, 'type', 'a webhook definition');
    if (own === CONVERSION || ADMISSION.some((known) => known.type === own)) return own === type;
    throw bundleError(bundle, `a webhook definition has the unknown type "${own}"`);
  });
}

function clientConfig(bundle: Bundle, definition: WebhookDefinitionView): JsonObject {
  const service = serviceReference(bundle, webhookEndpoint(bundle, definition));
  return { service: { ...service, path: definition.webhookPath } };
}

function admissionWebhook(bundle: Bundle, definition: WebhookDefinitionView): JsonObject & { name: string } {
  const watched = { key: 'kubernetes.io/metadata.name', operator: 'In', values: [...bundle.watched] };
  return {
    ...Object.fromEntries(COPIED_FIELDS.map((field) => [field, definition.json[field]])),
    name: requiredText(bundle, definition, 'generateName', 'a webhook definition').replace(/-$/, ''),
    admissionReviewVersions: definition.admissionReviewVersions ?? ['v1'],
    sideEffects: definition.sideEffects ?? 'None',
    reinvocationPolicy: definition.type === ADMISSION[0]?.type ? definition.reinvocationPolicy : undefined,
    clientConfig: clientConfig(bundle, definition),
    namespaceSelector: bundle.watched.length > 0 ? { matchExpressions: [watched] } : undefined,
  };
}

/** OLM makes a configuration for each webhook, and those run in name order. Sorting keeps that order in one. */
export function admissionWebhooks(bundle: Bundle): KubeObject[] {
  return ADMISSION.flatMap(({ type, kind, suffix }) => {
    const webhooks = definitionsOf(bundle, type)
      .map((definition) => admissionWebhook(bundle, definition))
      .toSorted((a, b) => compareText(a.name, b.name));
    const repeated = webhooks.find(({ name }, index) => name === webhooks[index - 1]?.name);
    if (repeated) throw bundleError(bundle, `two ${suffix} webhooks are named "${repeated.name}"`);
    return webhooks.length > 0 ? [{ ...kind, metadata: { name: `${bundle.operator}-${suffix}` }, webhooks }] : [];
  });
}

export function conversionWebhooks(bundle: Bundle): KubeObject[] {
  return definitionsOf(bundle, CONVERSION).flatMap((definition) =>
    definition.conversionCRDs.map((name) => {
      const crd = ofKind(bundle.others, CRD).find(({ object }) => object.metadata.name === name);
      if (!crd) throw bundleError(bundle, `a conversion webhook names the CRD ${name}, which the bundle lacks`);
      const webhook = {
        clientConfig: clientConfig(bundle, definition),
        conversionReviewVersions: definition.admissionReviewVersions ?? ['v1'],
      };
      return withValue(crd.object, ['spec', 'conversion'], { strategy: 'Webhook', webhook });
    }),
  );
}
