import { describe, expect, it } from 'vitest';
import { crd, generated, object, webhooks, yaml } from '../../test/support/manifests.ts';

const lineOf = (text, word) => text.split('\n').findIndex((line) => line.includes(word)) + 1;
const failureOf = (operators, config?) =>
  generated(operators, config).then(
    () => [],
    ({ problems }) => problems,
  );

describe("the payload's CRDs", () => {
  const spec = { type: 'object', required: ['size'], properties: { size: { type: 'integer', maximum: 9 } } };
  const definition = crd('Widget', {
    schema: { 'x-kubernetes-preserve-unknown-fields': undefined, properties: { spec } },
  });
  const widget = (fields, version = 'v1') => object(`example.com/${version}`, 'Widget', 'w', { spec: fields });

  it.each([
    [widget({ size: 1, sise: 2 }), 'sise', 'Did you mean "size"?'],
    [widget({ size: 10 }), 'size', 'spec.size would be refused: it must be <= 9'],
    [widget({}), 'spec', 'spec.size would be required'],
    [widget({ size: 1 }, 'v2'), 'apiVersion', 'Use one of: example.com/v1.'],
  ])("refuse another operator's resource %j", async (resource, word, says) => {
    const [{ file, line, message, remedy }, ...others] = await failureOf({ a: [definition], b: [resource] });
    expect([file, line, others]).toEqual([expect.stringContaining('b/all.yaml'), lineOf(yaml(resource), word), []]);
    expect(message + remedy).toContain(says);
  });

  it('only warn of what a mutating webhook may put right', async () => {
    const {
      webhooks: [hook],
      ...configuration
    } = webhooks('w', { url: 'https://127.0.0.1:1/' });
    const rules = [{ apiGroups: ['example.com'], resources: ['widgets'] }];
    const mutating = { ...configuration, kind: 'MutatingWebhookConfiguration', webhooks: [{ ...hook, rules }] };
    const { messages } = await generated({ a: [definition, mutating, widget({})] });
    expect(messages).toEqual([expect.stringContaining('spec.size would be required')]);
  });

  it('leave unchecked fields alone', async () => {
    expect((await generated({ a: { objects: [definition, widget({})], uncheckedFields: ['spec'] } })).messages).toEqual(
      [],
    );
  });
});
