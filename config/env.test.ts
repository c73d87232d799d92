import { join } from 'node:path';
import { expect, it } from 'vitest';
import { scratch } from '../test/support/cli.ts';
import { loadConfig, parseConfig } from './config.ts';
import { parseEnvFile } from './env.ts';

it.each([
  ['A=b', 'b'],
  ['  export A = b c  ', 'b c'],
  ['A=', ''],
  ['A= # nothing', ''],
  ['A=b=c#d # why', 'b=c#d'],
  ['A=#b', '#b'],
  ['A="b # \\"c\\"" # why', 'b # "c"'],
  ["A='$(B) \\n'", '$(B) \\n'],
  ['#!/bin/sh\r\n\r\nA=b\r\n', 'b'],
])('reads %j', (text, value) => {
  expect(parseEnvFile(text, 'a.env')).toEqual([{ name: 'A', value }]);
});

it('names each line that sets nothing', () => {
  expect(() => parseEnvFile('A: b\nB=1\nC="open', 'a.env')).toThrow(/a.env:1: .*\n.*\na.env:3: /);
});

function envOf(config: string, ...assignments: string[]) {
  const files = {
    'bindata.yaml': `name: a\n${config}`,
    'all.env': '\ufeffA=file\nB=file',
    'own.env': 'D=file\nE=file',
  };
  return loadConfig(join(scratch(files), 'bindata.yaml'), assignments).operators.map(({ readEnv }) => readEnv());
}

it('joins the levels, of which the nearest wins', () => {
  const [plain, own] = envOf(
    `envFiles: [all.env]
env: {B: 30, V: "v\${version}"}
defaults: {env: [{name: C, value: true}, {name: D, valueFrom: {fieldRef: {}}}]}
operators:
- {name: plain, source: {path: a}}
- {name: own, source: {path: a}, envFiles: [own.env], env: {E: {valueFrom: {fieldRef: {}}}}}`,
    'version=1.2',
  ).map((env) => env.map(({ name, value }: any) => `${name}=${value ?? '<from>'}`).join(' '));
  expect(plain).toBe('A=file B=30 V=v1.2 C=true D=<from>');
  expect(own).toBe('A=file B=30 V=v1.2 C=true D=file E=<from>');
});

it.each([
  ['env: {V: "${version}"}', /:2: V uses \$\{version\}.*\n.*--version/],
  ['envFiles: [absent.env]', /:2: there is no file ".*absent.env"/],
  ['env: {V: [a]}', /:2: env is not valid/],
])('refuses %s', (line, message) => {
  expect(() => envOf(`${line}\noperators: [{name: a, source: {path: a}}]`)).toThrow(message);
});

it('takes a value as it is typed, whatever YAML would make of it', () => {
  const { operators } = parseConfig(
    `name: shop
env: &shared {UMASK: 0022, RATIO: 0.50}
defaults: {env: [{name: TLS, value: on}]}
operators:
- {name: db, source: {path: db}, env: {<<: *shared, TAG: 1.10, ID: 12345678901234567890, DRY: False}}`,
    'bindata.yaml',
  );
  const values = operators[0]!.readEnv().map(({ value }) => value);
  expect(values).toEqual(['0022', '0.50', 'on', '1.10', '12345678901234567890', 'False']);
});
