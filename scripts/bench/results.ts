import { table } from '../../cli/layout.ts';

export type Unit = 's' | 'MB';

/** Our figure, alone or beside a peer's. `limit` bounds the ratio where there is a peer, and the figure otherwise. */
export type Result = {
  readonly work: string;
  readonly unit: Unit;
  readonly ours: number;
  readonly peer?: { readonly name: string; readonly value: number };
  readonly limit?: number;
};

function amount(value: number, unit: Unit): string {
  return `${value.toFixed(unit === 's' ? 2 : 0)} ${unit}`;
}

function cellsOf({ work, unit, ours, peer, limit }: Result): string[] {
  const ratio = peer && ours / peer.value;
  const verdict = limit !== undefined && (ratio ?? ours) <= limit ? 'met' : 'MISSED';
  return [
    work,
    amount(ours, unit),
    peer ? `${amount(peer.value, unit)}  ${peer.name}` : '',
    ratio?.toFixed(3) ?? '',
    limit === undefined ? '' : `${peer ? limit : `${limit} ${unit}`} ${verdict}`,
  ];
}

export function resultTable(results: readonly Result[]): string {
  return table([['Work', 'bindata', 'Compared with', 'Ratio', 'Goal'], ...results.map(cellsOf)]);
}
