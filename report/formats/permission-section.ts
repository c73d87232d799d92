import type { PermissionChange, Report, Right as ReportedPermission } from '../../core/generated/report.ts';
import { counted, unique } from '../../core/lists.ts';
import { code, merged, section, words, type Cell, type Length, type Section } from './cells.ts';

/** What one or more accounts gain or lose. */
type Row = { readonly account: string; readonly cells: readonly Cell[] };

const VERB_SETS = { read: ['get', 'list', 'watch'], write: ['create', 'delete', 'patch', 'update'] };

function verbsCell(verbs: readonly string[], length: Length): Cell {
  const isShortened = length === 'brief' && !verbs.some((verb) => Object.hasOwn(VERB_SETS, verb));
  const sets = Object.entries(VERB_SETS).filter(([, set]) => isShortened && set.every((verb) => verbs.includes(verb)));
  const others = verbs.filter((verb) => !sets.some(([, set]) => set.includes(verb)));
  return words([...sets.map(([name]) => name), ...others].join(', '));
}

function ruleCells(change: 'gained' | 'lost', changed: readonly ReportedPermission[], length: Length): Cell[][] {
  return merged(
    changed,
    ({ namespace, verbs, concern }) => [namespace, verbs, concern],
    ({ namespace, verbs, concern }, all) => [
      words(concern ? `${change}: ${concern}` : change, concern ? 'orange' : undefined),
      verbsCell(verbs, length),
      code(...all.map(({ resource, name }) => (name === undefined ? resource : `${resource} named ${name}`))),
      words(namespace),
    ],
  );
}

function roleCells(change: Cell, roles: readonly string[]): Cell[][] {
  return roles.length === 0 ? [] : [[change, words('all of'), code(...roles), words('')]];
}

const gains = ({ gained, rolesGained }: PermissionChange): boolean => gained.length + rolesGained.length > 0;
const loses = ({ lost, rolesLost }: PermissionChange): boolean => lost.length + rolesLost.length > 0;

function cellsOf(one: PermissionChange, isRemoved: boolean, length: Length): Cell[][] {
  const losses =
    isRemoved && loses(one) && length === 'brief'
      ? [[words('lost with the account'), words('all'), code(), words('')]]
      : [...roleCells(words('lost'), one.rolesLost), ...ruleCells('lost', one.lost, length)];
  return [
    ...roleCells(words('gained: role defined elsewhere', 'orange'), one.rolesGained),
    ...ruleCells('gained', one.gained, length),
    ...losses,
  ];
}

/** The namespace of all the accounts, if they are several and have the same. */
function sharedNamespace(permissions: readonly PermissionChange[]): string | undefined {
  const namespaces = unique(permissions.map(({ subject }) => /^ServiceAccount ([^/]+)\//.exec(subject)?.[1]));
  return permissions.length > 1 && namespaces.length === 1 ? namespaces[0] : undefined;
}

/** Sensitive gains come first, and losses last. The same change of several accounts is one row. */
export function permissionSection({ permissions, objects }: Report, length: Length): Section {
  const namespace = sharedNamespace(permissions);
  const rows = permissions.flatMap((one) => {
    const account = one.subject.replace(`ServiceAccount ${namespace ? `${namespace}/` : ''}`, '');
    return cellsOf(one, objects.removed.includes(one.subject), length).map((cells): Row => ({ account, cells }));
  });
  const rank = ({ cells: [change] }: Row): number => (change?.tone ? 0 : change?.text === 'gained' ? 1 : 2);
  const isShortened = rows.some(({ cells }) => /\b(read|write)\b/.test(cells[1]?.text ?? ''));
  const remarks = [
    namespace && `The accounts are in ${namespace}.`,
    'A permission is cluster-wide unless a namespace is named.',
    length === 'brief' && isShortened && 'Read is get, list and watch. Write is create, delete, patch and update.',
  ];
  return section({
    title: 'Permissions',
    gist: `gained by ${counted(permissions.filter(gains).length, 'account')}, lost by ${permissions.filter(loses).length || 'none'}`,
    columns: ['Account', 'Change', 'Verbs', 'Resources', 'Namespace'],
    lead: 1,
    rows: merged(
      rows.toSorted((a, b) => rank(a) - rank(b)),
      ({ cells }) => [JSON.stringify(cells)],
      ({ cells }, all) => [code(...all.map(({ account }) => account)), ...cells],
    ),
    remark: remarks.filter(Boolean).join(' '),
  });
}
