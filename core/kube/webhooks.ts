import type { Json } from '../json/json.ts';
import { anything, fields, listOf, number, optional, text, texts, withJson, type Viewed } from '../json/view.ts';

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
