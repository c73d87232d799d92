import { describe, expect, it } from 'vitest';
import { loadConfig, parseConfig } from './config.ts';

const OPERATORS = 'operators:\n- name: a\n  source: {path: a}\n';
const parse = (text) => parseConfig(text, 'bindata.yaml');

describe('the config', () => {
  it('needs only a name and operators', () => {
    const { namespace, stages, operators } = parse(`name: shop\n${OPERATORS}`);
    expect(namespace).toBe('shop-system');
    expect(stages).toEqual([
      { name: 'infrastructure', infrastructure: true },
      { name: 'services', infrastructure: false },
    ]);
    expect(operators[0].settings.stage).toBe('services');
  });

  it("lets an operator's setting replace the default, and knows where each stands", () => {
    const text = `name: shop\npinImages: true\ndefaults:\n  webhooks: false\n  exclude: [{kind: A}]\n${OPERATORS}  exclude: []\n`;
    const [{ settings, placeOf }] = parse(text).operators;
    expect(settings).toMatchObject({ webhooks: false, exclude: [], pinImages: true });
    expect([placeOf('webhooks').line, placeOf('exclude').line]).toEqual([4, 9]);
  });

  it.each([
    ['', /bindata.yaml: the config is empty/],
    [`name: a\n${OPERATORS}---\nname: b\n`, /:6: the config has a second document/],
    [`name: a\n${OPERATORS}  webhook: false\n`, /:5: unknown key "webhook".*\n.*Did you mean "webhooks"/],
    [`name: a\nversion: 1.10\n${OPERATORS}`, /:2: version .*\n.*in quotes/],
    ['name: a\noperators:\n- name: a\n  source: ./a\n', /:4: .*source must be a mapping\n.*Write it as \{path: …\}/],
    [`name: a\nstages: [one]\n${OPERATORS}`, /:2: stages\[0\] must be a mapping\n.*Write it as \{name: …\}/],
    [`name: a\n${OPERATORS}  resources: a.yaml\n`, /:5: .*resources must be a list\n.*in \[ \]/],
    [`name: a\n${OPERATORS}  patches:\n`, /:5: .*patches has no value\n.*remove the key/],
    [`name: a\n${OPERATORS}  descriptions: false\n`, /:5: .*descriptions is not valid\n.*keep \(default\), drop/],
    [
      `name: a\ncontroller: {image: ghcr.io/MyTeam/init}\n${OPERATORS}`,
      /:2: controller.image is not an image reference/,
    ],
    [`name: a\ncontroller: {image: "oci://example.com/init"}\n${OPERATORS}`, /:2: controller.image is not an image/],
    [`name: a\n${OPERATORS}  stage: service\n`, /:5: there is no stage "service"\n.*Did you mean "services"/],
    [`name: a\ndefaults: {stage: x}\n${OPERATORS}`, /:2: there is no stage "x"/],
    [`name: a\n${OPERATORS}- name: a\n  source: {path: b}\n`, /:5: two operators are named "a"/],
    [`name: a\nstages:\n- name: x\n- name: x\n${OPERATORS}`, /:4: stages "x" and "x"/],
    [
      `name: a\nstages:\n- name: x\n- {name: z, infrastructure: true}\n${OPERATORS}`,
      /:4: the infrastructure stage "z" comes after/,
    ],
    [
      `name: a\ncertificates: {provider: openshift-service-ca, issuerRef: {name: x}}\n${OPERATORS}`,
      /:2: issuerRef has no meaning/,
    ],
  ])('refuses mistake %#', (text, message) => {
    expect(() => parse(text)).toThrow(message);
  });

  it("leaves a variable in the controller's image for Flux to fill in", () => {
    expect(parse(`name: a\ncontroller: {image: "\${MIRROR}/init"}\n${OPERATORS}`).config.controller).toEqual({
      image: '${MIRROR}/init',
    });
  });

  it('says how to start when there is none', () => {
    expect(() => loadConfig('absent/bindata.yaml')).toThrow(/no such file\n.*bindata init/);
  });
});
