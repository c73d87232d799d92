import type { Json } from '../json/json.ts';
import { fields, listOf, number, optional, text, type Viewed } from '../json/view.ts';

/** How the API server calls an admission or conversion webhook. */
export const clientConfigView = fields({
  caBundle: text,
  service: optional(fields({ namespace: text, name: text, port: number })),
});

export type ClientConfigView = Viewed<typeof clientConfigView>;

const webhookView = fields({ name: text, clientConfig: clientConfigView });
const configurationView = fields({ webhooks: listOf(webhookView) });

export type WebhookView = Viewed<typeof webhookView>;

export const webhooksOf = (configuration: Json | undefined): readonly WebhookView[] =>
  configurationView(configuration).webhooks;
