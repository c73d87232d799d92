import { splitPath } from '../../core/crd/paths.ts';
import type { Cause, Level, Ratcheting, Report, SchemaPlace, Severity } from '../../core/generated/report.ts';
import { counted, groupBy, unique } from '../../core/lists.ts';
import { byCause, nameOf, targetOf } from '../findings/causes.ts';
import { code, merged, section, tally, words, type Cell, type Length, type Section } from './cells.ts';

const TONES: Readonly<Record<Severity, Level>> = { 'data-loss': 'red', breaking: 'orange', behaviour: 'yellow' };

const labelOf = ({ allowed, severity }: Cause): string => (allowed ? 'accepted' : severity);

/** `…extraVol[].volumes[] (8 places)` for paths in one version that end alike, and else each last name. */
function shortened(places: readonly SchemaPlace[]): string {
  const [first, ...others] = places as [SchemaPlace, ...SchemaPlace[]];
  if (others.length === 0) return nameOf(first);
  const endings = [...first.path.matchAll(/(?<!\\)\./g)].map(({ index }) => first.path.slice(index));
  const shared = endings.find((ending) => others.every(({ path }) => path.endsWith(ending)));
  const ends = shared ? [shared.slice(1)] : unique(places.map(({ path }) => splitPath(path).name));
  return `${nameOf({ ...first, path: `…${ends.join(', …')}` })} (${places.length} places)`;
}

function placesCell(places: readonly SchemaPlace[], length: Length): Cell {
  if (length === 'full') return code(...places.map(nameOf));
  return code(...[...groupBy(places, ({ crd, version }) => `${crd}/${version}`).values()].map(shortened));
}

function ratchetingWords(scopes: readonly Ratcheting[]): string {
  if (scopes.includes('unratcheted')) return 'Not ratcheted: every update is checked.';
  const parts = scopes.filter((scope) => scope !== 'nothing');
  return parts.length > 0 ? `Ratcheted while the ${parts.join(' or ')} stays.` : 'Ratcheted.';
}

function reasonOf(causes: readonly Cause[]): string {
  const isStatusOnly = causes.every(({ statusOnly }) => statusOnly);
  const scopes = causes.every(({ ratcheting }) => ratcheting)
    ? causes.flatMap(({ ratcheting = [] }) => ratcheting)
    : [];
  return [
    ...causes.map(({ reason }) => reason),
    ...(isStatusOnly ? ['Touches only status.'] : []),
    ...(scopes.length > 0 ? [ratchetingWords(unique(scopes).toSorted())] : []),
  ].join(' ');
}

const RATCHETED =
  'Ratcheted: from Kubernetes 1.30 (1.33 for status), an existing resource that fails the check can still be updated while that part of it stays unchanged.';

export function schemaBreaks({ causes, breaks }: Report, length: Length): Section {
  const example = breaks.filter(({ allowed }) => !allowed).toSorted((a, b) => a.id.length - b.id.length)[0]?.id;
  const remarks = [
    causes.some(({ ratcheting }) => ratcheting) && RATCHETED,
    example &&
      'To accept all of these for this bump, run the report with "--accept" and commit the file that it writes.',
    example && `To accept one for good, list it under report.allow, as in "${example}".`,
  ];
  const extent = breaks.length > causes.length ? `, in ${counted(breaks.length, 'field')}` : '';
  return section({
    title: 'Schema breaks',
    gist: `${tally(causes.map(labelOf))}${extent}`,
    columns: ['Severity', 'Reason', 'Fields', 'In each of'],
    lead: 2,
    rows: merged(
      causes,
      (cause) => [labelOf(cause), targetOf(cause), cause.ratcheting?.includes('unratcheted')],
      (cause, all) => [
        words(labelOf(cause), cause.allowed ? 'green' : TONES[cause.severity]),
        words(reasonOf(all)),
        code(...cause.fields),
        placesCell(cause.places, length),
      ],
    ),
    remark: remarks.filter(Boolean).join(' '),
  });
}

export function harmlessChanges({ harmless }: Report, length: Length): Section {
  const groups = byCause(harmless, () => '');
  return section({
    title: 'Harmless schema changes',
    gist: counted(groups.length, 'change'),
    columns: ['Reason', 'Fields', 'In each of'],
    lead: 1,
    rows: groups.map(({ first, fields, places }) => [words(first.reason), code(...fields), placesCell(places, length)]),
  });
}
