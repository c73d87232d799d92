/** The commands that only edit the Installation, and leave the work to whoever holds the Lease. */
import { stringifyJson, withValue } from '../../core/json/json.ts';
import { mapping } from '../../core/json/view.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { unique } from '../../core/lists.ts';
import { REQUESTED_AT, REQUESTED_VERSION, SUSPENSIONS } from '../../core/names.ts';
import { InputError } from '../../core/problems.ts';
import { isSuspended } from '../compare/overrides.ts';
import { whoAmI } from '../kube/access.ts';
import type { Client } from '../kube/client.ts';
import { hasCode, unless } from '../kube/errors.ts';
import {
  heedsRequests,
  installationOf,
  installationRef,
  isObserved,
  type Installation,
} from '../model/installation.ts';
import { jsonAnnotation, managerOf, managersOf, WHOLE } from '../model/requests.ts';
import { editsFor, patchFor, type Edit, type Edits, type Request } from '../plan/requests.ts';
import { isTrue } from '../status/conditions.ts';
import { unknownInstallation } from './status.ts';

const GITOPS = /^(argocd|kustomize-controller$|helm-controller$)/;

export type Prepared = Edits & {
  readonly object: KubeObject;
  readonly installation: Installation;
  /** The field managers of Argo CD or Flux that would undo an edit. */
  readonly syncedBy: readonly string[];
};

export async function prepare(client: Client, name: string, request: Request): Promise<Prepared> {
  const object = await client.get(installationRef(name));
  if (!object) throw await unknownInstallation(client, name);
  const installation = installationOf(object);
  const planned = editsFor(request, installation);
  const managers = planned.edits.flatMap(({ path }) => managersOf(object, ...path)).map(({ manager }) => manager);
  return { ...planned, object, installation, syncedBy: unique(managers.filter((manager) => GITOPS.test(manager))) };
}

function notesFor(
  request: Request,
  { object, version }: Prepared,
  user: string | undefined,
  now: string,
): Pick<Edit, 'path' | 'value'>[] {
  const note = (key: string, value: string): Pick<Edit, 'path' | 'value'> => ({
    path: ['metadata', 'annotations', key],
    value,
  });
  const forVersion = version === undefined ? [] : [note(REQUESTED_VERSION, stringifyJson({ version, user, at: now }))];
  if (request.command !== 'suspend') return [note(REQUESTED_AT, now), ...forVersion];
  const own = { user, since: now.replace(/\.\d+/, ''), reason: request.reason };
  const all = withValue(mapping(jsonAnnotation(object, SUSPENSIONS)) ?? {}, [request.operator ?? WHOLE], own);
  return [note(REQUESTED_AT, now), note(SUSPENSIONS, stringifyJson(all))];
}

/** Gives the Installation as it is, or with `dryRun` as it would be. */
export async function submit(
  client: Client,
  request: Request,
  prepared: Prepared,
  dryRun: boolean,
): Promise<Installation> {
  const { edits, installation } = prepared;
  const notes = notesFor(request, prepared, await unless([403, 404], whoAmI(client)), new Date().toISOString());
  const options = { manager: managerOf(request.command), dryRun };
  const edited = await client
    .patch(installationRef(installation.name), patchFor([...edits, ...notes]), options)
    .catch((error: unknown) => {
      throw hasCode(error, 422) ? new InputError({ message: error.message.replace(/^.*denied request: /, '') }) : error;
    });
  return installationOf(edited);
}

export type Ending = 'ready' | 'held' | 'stalled';

/** The status of an earlier release does not say which gate it has seen. */
function hasSeen(now: Installation): boolean {
  const { status, spec, updateTargetStage } = now;
  if (!isObserved(now)) return false;
  if (heedsRequests(now)) return true;
  return spec.suspend === true || !isTrue(status.conditions, 'Paused') || status.reachedStage === updateTargetStage;
}

/** Whether someone has chosen another version, or lifted the suspension, since the request left `edited`. */
export function isOvertaken({ spec }: Installation, edited: Installation, request: Request): boolean {
  if (request.command === 'suspend') return !(request.operator ? isSuspended(spec, request.operator) : spec.suspend);
  return ['upgrade', 'rollback'].includes(request.command) && spec.targetVersion !== edited.spec.targetVersion;
}

/** How the request has ended, if it has. A suspension has done its work as soon as it is seen. */
export function endingOf(now: Installation, { command }: Request): Ending | undefined {
  if (!hasSeen(now)) return undefined;
  const is = (type: string): boolean => isTrue(now.status.conditions, type);
  if (command === 'suspend' || is('Paused')) return 'held';
  if (is('Stalled')) return 'stalled';
  return is('Ready') ? 'ready' : undefined;
}
