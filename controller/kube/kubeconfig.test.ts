import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { scratch, writeFiles } from '../../test/support/cli.ts';
import { Credentials } from './credentials.ts';
import { loadConnection } from './kubeconfig.ts';

const config = (name: string, port: number, user = {}) =>
  JSON.stringify({
    'current-context': name,
    contexts: [{ name, context: { cluster: 'shared', user: name } }],
    clusters: [{ name: 'shared', cluster: { server: `https://127.0.0.1:${port}` } }],
    users: [{ name, user }],
  });

describe('choosing a cluster', () => {
  const home = scratch({ a: config('first', 1), b: config('second', 2), '.kube/config': config('home', 3) });
  const KUBECONFIG = ['absent', 'a', 'b'].map((file) => join(home, file)).join(delimiter);

  it('takes the flag, then KUBECONFIG with the first file winning, then the home folder, then the Pod', () => {
    expect(loadConnection({ kubeconfig: join(home, 'b') }, { KUBECONFIG }).server.port).toBe('2');
    expect(loadConnection({ context: 'second' }, { KUBECONFIG })).toMatchObject({
      server: { port: '1' },
      user: { file: join(home, 'b') },
    });
    expect(loadConnection({}, { HOME: home }).server.port).toBe('3');
    const inPod = { HOME: scratch(), KUBERNETES_SERVICE_HOST: '::1', KUBERNETES_SERVICE_PORT: '4' };
    expect(loadConnection({}, inPod).server.href).toBe('https://[::1]:4/');
    expect(loadConnection({}, { ...inPod, HOME: scratch({ '.kube/config': '' }) }).server.port).toBe('4');
    expect(loadConnection({}, { ...inPod, HOME: home }).server.port).toBe('3');
  });

  it('says what is wrong, and never guesses a server', () => {
    expect(() => loadConnection({ context: 'secnod' }, { KUBECONFIG })).toThrow('Did you mean "second"?');
    expect(() => loadConnection({}, { HOME: scratch() })).toThrow('Set KUBECONFIG, or pass --kubeconfig.');
    expect(() => loadConnection({ kubeconfig: join(home, 'absent') }, {})).toThrow('Correct --kubeconfig');
  });
});

describe('credentials', () => {
  afterEach(() => vi.useRealTimers());
  const credentialsIn = (folder: string) => new Credentials(loadConnection({ kubeconfig: join(folder, 'config') }));
  const tokenOf = async (credentials: Credentials) => (await credentials.current()).headers['authorization'];

  it('follow a rotating token file, each minute and at once when refused', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const folder = scratch({ config: config('a', 1, { tokenFile: 'token' }), token: 'one\n' });
    const credentials = credentialsIn(folder);
    expect(await tokenOf(credentials)).toBe('Bearer one');
    writeFiles(folder, { token: 'two' });
    vi.advanceTimersByTime(60_000);
    expect(await tokenOf(credentials)).toBe('Bearer two');
    writeFiles(folder, { token: 'three' });
    credentials.forget();
    expect(await tokenOf(credentials)).toBe('Bearer three');
  });

  it('are read again once, however many requests were refused with them', async () => {
    const credentials = credentialsIn(scratch({ config: config('a', 1, { token: 'one' }) }));
    const refused = await credentials.current();
    credentials.forget(refused);
    const renewed = await credentials.current();
    credentials.forget(refused);
    expect(renewed).not.toBe(refused);
    expect(await credentials.current()).toBe(renewed);
  });

  it('come from a plugin, whose output is never quoted', async () => {
    const exec = (output: string) => ({ exec: { command: './login', env: [{ name: 'OUTPUT', value: output }] } });
    const withPlugin = (output: string) => {
      const folder = scratch({ config: config('a', 1, exec(output)), login: '#!/bin/sh\necho "$OUTPUT"\n' });
      chmodSync(join(folder, 'login'), 0o755);
      return credentialsIn(folder);
    };
    expect(await tokenOf(withPlugin('{"status":{"token":"issued"}}'))).toBe('Bearer issued');
    await expect(tokenOf(withPlugin('raw-token'))).rejects.toThrow(
      'the credential plugin ./login failed: it printed no JSON',
    );
  });

  it.each([
    [{ command: 'bindata-no-such-plugin', installHint: 'Install it.' }, /was not found\n {2}Install it\.$/],
    [{ command: 'sh', args: ['-c', 'exit 7'] }, /sh failed: exit code 7\n.*kubectl/],
  ])('say why the plugin %j gave none', async (exec, message) => {
    await expect(tokenOf(credentialsIn(scratch({ config: config('a', 1, { exec }) })))).rejects.toThrow(message);
  });
});
