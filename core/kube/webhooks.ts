import { entriesOf, withChanged, type Json, type JsonObject } from '../json/json.ts';
import { anything, fields, flag, list, listOf, mappings, number, optional, text, texts } from '../json/view.ts';
import { withJson, type Viewed } from '../json/view.ts';
import { INJECT_CA_FROM, OPENSHIFT_INJECT_CA, OWN_CA } from '../names.ts';
import { API_SERVICE, CRD, WEBHOOK_CONFIGURATIONS } from './kinds.ts';
import { annotationOf, annotationsOf, isKind, type KubeObject } from './object.ts';

/** How the API server calls an admission or conversion webhook. */
export const clientConfigView = fields({
  caBundle: text,
  insecureSkipTLSVerify: flag,
  service: optional(fields({ namespace: text, name: text, port: number })),
});

export type ClientConfigView = Viewed<typeof clientConfigView>;

const webhookView = withJson({
  name: text,
  clientConfig: clientConfigView,
  failurePolicy: text,
  namespaceSelector: anything,
  objectSelector: anything,
  matchConditions: list,
  rules: listOf(fields({ apiGroups: texts, resources: texts, operations: texts, scope: text })),
});
const configurationView = fields({ webhooks: listOf(webhookView) });

export type WebhookView = Viewed<typeof webhookView>;

export const webhooksOf = (configuration: Json | undefined): readonly WebhookView[] =>
  configurationView(configuration).webhooks;

export const apiServiceView = fields({ spec: fields({ group: text }) });

const CONVERSION_CLIENT = ['spec', 'conversion', 'webhook', 'clientConfig'];

/** Rewrites each part of an object that tells the API server whom to call: a `service` beside its `caBundle`. */
export function mapClients(object: KubeObject, change: (client: JsonObject) => JsonObject): KubeObject {
  if (isKind(object, CRD)) return withChanged(object, CONVERSION_CLIENT, change);
  if (isKind(object, API_SERVICE)) return withChanged(object, ['spec'], change);
  if (!isKind(object, ...WEBHOOK_CONFIGURATIONS) || !Array.isArray(object['webhooks'])) return object;
  return {
    ...object,
    webhooks: mappings(object['webhooks']).map((webhook) => withChanged(webhook, ['clientConfig'], change)),
  };
}

export function clientsOf(object: KubeObject): JsonObject[] {
  const clients: JsonObject[] = [];
  mapClients(object, (client) => {
    clients.push(client);
    return client;
  });
  return clients;
}

export const clientConfigsOf = (caller: KubeObject): ClientConfigView[] => clientsOf(caller).map(clientConfigView);

const INJECTORS = [INJECT_CA_FROM, `${INJECT_CA_FROM}-secret`, OPENSHIFT_INJECT_CA];

export const isInjectedByProvider = (caller: KubeObject): boolean => INJECTORS.some((key) => annotationOf(caller, key));

/** The annotations that ask anyone for a CA, whether or not bindata knows the injector. */
export const injectionRequestsOf = (caller: KubeObject): [string, Json][] =>
  entriesOf(annotationsOf(caller)).filter(([key]) => key.includes('/inject-'));

/** For a manifest that calls a Service with no CA and asks nobody for one, only its operator is left to write it. */
export function isInjectedByOperator(caller: KubeObject): boolean {
  const declared = annotationOf(caller, OWN_CA);
  if (declared !== undefined) return declared === 'true';
  if (injectionRequestsOf(caller).length > 0) return false;
  return clientConfigsOf(caller).some((client) => client.service && !client.caBundle && !client.insecureSkipTLSVerify);
}
