import { INSTALLATION } from '../../core/kube/kinds.ts';
import { InputError, suggest } from '../../core/problems.ts';
import { readInstallation } from '../state/status.ts';
import type { Client } from '../kube/client.ts';
import { unless } from '../kube/errors.ts';
import { Informer } from '../kube/informer.ts';
import { installationOf, type Installation } from '../model/installation.ts';
import { Trigger } from '../kube/trigger.ts';
import { retrying, type OnWait } from './foreground.ts';

const RELIST_MS = 30_000;

export async function listInstallations(client: Client): Promise<Installation[]> {
  return ((await unless([404], client.list(INSTALLATION))) ?? []).map(installationOf);
}

export async function unknownInstallation(client: Client, name: string): Promise<InputError> {
  const names = ((await unless([403], listInstallations(client))) ?? []).map((installation) => installation.name);
  const remedy =
    names.length > 0 ? suggest(name, names) : 'This cluster has none. Check --context, or run "bindata apply".';
  return new InputError({ message: `there is no Installation named "${name}"`, remedy });
}

export async function requireInstallation(client: Client, name: string): Promise<Installation> {
  const installation = await readInstallation(client, name);
  if (!installation) throw await unknownInstallation(client, name);
  return installation;
}

/** Gives the Installations now and after every change, until the client is stopped. */
export async function* watchInstallations(
  client: Client,
  name: string | undefined,
  onWait: OnWait,
): AsyncGenerator<Installation[]> {
  const trigger = new Trigger();
  const informer = new Informer(
    client,
    { ...INSTALLATION, name },
    { slim: (object) => object, onChange: trigger.fire },
  );
  try {
    while (!client.signal.aborted) {
      await retrying(client, onWait, () => informer.sync());
      yield informer.all().map(installationOf);
      await trigger.wait(RELIST_MS, client.signal);
    }
  } finally {
    informer.stop();
  }
}

/** A command that names no Installation means the only one, or among several the one that is `implied`. */
export async function nameOf(
  client: Client,
  given: string | undefined,
  implied?: () => string | undefined,
): Promise<string> {
  const names = given === undefined ? (await listInstallations(client)).map(({ name }) => name) : [given];
  const meant = names.length > 1 ? implied?.() : names[0];
  if (meant !== undefined) return meant;
  throw new InputError(
    names.length === 0
      ? { message: 'this cluster has no Installation', remedy: 'Check --context, or run "bindata apply".' }
      : { message: 'this cluster has several Installations', remedy: `Name one of: ${names.join(', ')}.` },
  );
}
