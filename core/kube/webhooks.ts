import { withChanged, type Json, type JsonObject } from '../json/json.ts';
import {
  anything,
  fields,
  listOf,
  mappings,
  number,
  optional,
  text,
  texts,
  withJson,
  type Viewed,
} from '../json/view.ts';
import { API_SERVICE, CRD, WEBHOOK_CONFIGURATIONS } from './kinds.ts';
import { isKind, type KubeObject } from './object.ts';

/** How the API server calls an admission or conversion webhook. */
export const clientConfigView = fields({
  caBundle: text,
  service: optional(fields({ namespace: text, name: text, port: number })),
});

export type ClientConfigView = Viewed<typeof clientConfigView>;

const webhookView = withJson({
  name: text,
  clientConfig: clientConfigView,
  failurePolicy: text,
  namespaceSelector: anything,
  rules: listOf(fields({ apiGroups: texts, resources: texts })),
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
