/** Who has asked what of an Installation, as its annotations and field managers tell. */
import { at, parseJson, type Json } from '../../core/json/json.ts';
import { fields, text } from '../../core/json/view.ts';
import { managedFieldsOf, manages, type ManagedFields } from '../../core/kube/managed-fields.ts';
import { annotationOf, type KubeObject } from '../../core/kube/object.ts';
import { REQUESTED_AT, REQUESTED_VERSION, SUSPENSIONS } from '../../core/names.ts';
import type { InstallationSpec } from '../../core/generated/installation.ts';

/** The field manager of each command, so that managedFields tells them apart as it does kubectl's. */
export const managerOf = (command: string): string => `bindata-${command}`;

/** The key of the whole Installation among those of operators in the annotation of suspensions. */
export const WHOLE = '*';

export type Asker = { readonly manager?: string; readonly user?: string };

/** Without an operator it is the whole Installation's. */
export type Suspension = Asker & { readonly operator?: string; readonly since?: string; readonly reason?: string };

export type Requests = {
  /** Changes with every command, so that the status can say that it has seen one. */
  readonly at?: string;
  /** Changes with every `upgrade` and `rollback`. */
  readonly forVersion?: string;
  /** Who has pinned the version, or else shipped the payload. */
  readonly asker: Asker;
  /** The last `upgrade` or `rollback`, unless a pin or payload has come after it. */
  readonly command?: Asker & { readonly version?: string };
  readonly suspensions: readonly Suspension[];
};

const noteView = fields({ user: text, since: text, reason: text });
const versionNoteView = fields({ user: text, version: text });

/** Anyone may edit an annotation, so a garbled one says nothing. */
export function jsonAnnotation(object: KubeObject, key: string): Json | undefined {
  try {
    return parseJson(annotationOf(object, key) ?? '{}');
  } catch {
    return undefined;
  }
}

export const managersOf = (object: KubeObject, ...path: readonly string[]): ManagedFields[] =>
  managedFieldsOf(object).filter((entry) => manages(entry, ...path));

const latest = (entries: readonly ManagedFields[]): ManagedFields | undefined =>
  entries.reduce<ManagedFields | undefined>((a, b) => (a && (a.time ?? '') >= (b.time ?? '') ? a : b), undefined);

/** Nobody manages a pin that was removed, so a command leaves an annotation. That speaks only for its own version. */
function askersOf(object: KubeObject): Pick<Requests, 'asker' | 'command'> {
  const pinning = latest(managersOf(object, 'spec', 'targetVersion'));
  const shipping = latest(managersOf(object, 'spec', 'payloadDigest'));
  const noting = managersOf(object, 'metadata', 'annotations', REQUESTED_VERSION);
  const { manager } = pinning ?? latest([...noting, ...(shipping ? [shipping] : [])]) ?? {};
  const { user, version } = versionNoteView(jsonAnnotation(object, REQUESTED_VERSION));
  return {
    asker: { manager: (pinning ?? shipping)?.manager },
    command: noting.some((entry) => entry.manager === manager) ? { manager, user, version } : undefined,
  };
}

export function askerOf(version: string, requests: Requests | undefined): Asker | undefined {
  const { command, asker } = requests ?? {};
  return command?.version === version ? { manager: command.manager, user: command.user } : asker;
}

/** A note outlasts a suspension that was lifted by hand, so it counts only if the field is the command's, or older. */
function suspensionOf(object: KubeObject, operator: string | undefined): Suspension {
  const { manager, time } =
    latest(managersOf(object, 'spec', ...(operator ? ['operators', operator] : []), 'suspend')) ?? {};
  const key = operator ?? WHOLE;
  const { user, since = time, reason } = noteView(at(jsonAnnotation(object, SUSPENSIONS), key));
  if (manager === managerOf('suspend')) return { operator, manager, user, since, reason };
  const isLater = Date.parse(since ?? '') > Date.parse(time ?? '');
  return { operator, manager, since: time, reason: isLater ? reason : undefined };
}

export function requestsIn(object: KubeObject, { suspend, operators = {} }: InstallationSpec): Requests {
  const suspended = Object.keys(operators).filter((name) => operators[name]?.suspend);
  return {
    at: annotationOf(object, REQUESTED_AT),
    forVersion: annotationOf(object, REQUESTED_VERSION),
    ...askersOf(object),
    suspensions: [...(suspend ? [undefined] : []), ...suspended].map((operator) => suspensionOf(object, operator)),
  };
}

export function describeSuspension({ operator, user, manager, since, reason }: Suspension): string {
  const who = (user ?? manager) ? ` by ${user ?? manager}` : '';
  return `${operator ?? 'Everything'} is suspended${who}${since ? ` since ${since}` : ''}${reason ? `: ${reason}` : ''}`;
}
