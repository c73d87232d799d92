/** Values at the edges of what the API server takes, and CEL expressions over them in which `X` is the value. */
const words = (text: string): string[] => text.trim().split(/\s+/);
const lines = (text: string): string[] => text.trim().split(/\s*\n\s*/);

const TEXTS = [
  '',
  ' a b\u0085',
  '\ufeffa',
  'a"\\\n',
  ...words('a abc ABC aab a,b,,c é😀z ｚ 😀 1 -07 +5 1.5 1e3 true x-'),
];
const ADDRESSES = words(`
  10.1.2.3 010.1.2.3 10.1.2 256.1.1.1 0.0.0.0 127.0.0.1 169.254.1.1 224.0.0.1 224.1.0.1 255.255.255.255 :: ::1 fe80::1
  fe80::1%eth0 ff02::1 ff12::1 ff05::1 2001:DB8::1 2001:db8:0:0:1:0:0:1 2001:db8::1:0:0:1 1:2:3:4:5:6:7:: 1:2:3:4:5:6:7::8
  1::2::3 ::ffff:1.2.3.4 ::ffff:102:304 ::1.2.3.4 ::01.2.3.4 00001::1 1:2:3:4:5:6:7:1.2.3.4 :1 1:0:2:3:4:5:6:7 a`);
const PREFIXES = words(`
  10.0.0.0/8 10.1.2.3/8 10.1.0.0/16 010.0.0.0/8 10.0.0.0/08 10.0.0.0/33 0.0.0.0/0 10.0.0.0 10.0.0.0/ 10.0.0.0/+8
  2001:db8::/32 2001:db8::1/128 ::/129 ::ffff:1.2.3.0/120 00001::/16 fe80::%a/10`);
const URLS = [
  '',
  'https://a.test/b c',
  'https://a b.test',
  '/a\tb',
  'https://a.test/?a=b c',
  ...words(`
  https://a.test HTTPS://A.test:8443/p/a%2Fb?x=1&x=2&y#f https://u:p@a.test/ https://[::1]:80/ https://[::1 https://a.test:x
  https://a.test: https://a.test#f https://a.test/#%zz https://a.test/%zz https://a%41.test https://é.test/é /a/b a/b a.test
  //a.test/b ///a mailto:a@b.test a: :a 1a://b * https:///a https://a.test/?x=%zz&y=a+b;c&z=%C3%A9 https://u^@a.test
  https://a_b.test/{x}%2F https://a:b:1/`),
];
const QUANTITIES = words(`
  0 1 -1 +2 1.5 500m 1000m 1k 1K 1Ki 1.5Gi 512Mi 1Gi 99Ti 100Ti 8Ei 1e3 1E3 1E 1e-3 1e-10 1n 5u .5 5. 1ki 1mi 1.2.3 x 1x
  9223372036854775807 999999999999999999 10E Mi`).concat('', '1 Gi');
const VERSIONS = words(`
  1.2.3 v1.2.3 1.2 1 v1 01.02.03 1.2.3-rc.1 1.2.3-rc.01 1.2.3-rc.10 1.2.3+b.1 1.10.0 1.2.3- 1.2-rc 1.2.3.4 1..3 1.2.00-a x`);
const TIMES = [
  '2024-02-29 10:00:00Z',
  ...words(`
  2024-02-29T23:30:15Z 2024-12-31T23:59:59.123456789-05:30 1969-12-31T23:59:59.5+00:00 2023-02-29T00:00:00Z
  2024-01-01t10:00:00z 2024-01-01T10:00:00 2024-01-01T24:00:00Z 2024-01-01T10:00:60Z 2024-01-01T1:00:00Z
  2024-01-01T10:00:00,5Z 2024-01-01T10:00:00+25:00 2024-01-01T10:00:00Ztail 2024-01-01 2024-1-1 0000-01-01`),
];
const DURATIONS = [
  '',
  '3 days',
  '1h 30m',
  'about 2 weeks',
  ...words('0 1 90s 1h30m -1.5h .5s 1.s 1d 1W 5ms 1µs 1x P1D h 1e3s'),
];
const NAMES = ['', 'a'.repeat(63), 'a'.repeat(64), ...words('a 1a a- A a.b a_b a.b/c_D /a a/b/c - a.- a..b')];

export const FORMATS: Record<string, string[]> = {
  bsonobjectid: words(
    '507f1f77bcf86cd799439011 507F1F77BCF86CD799439011 507f1f77bcf86cd79943901 507f1f77bcf86cd79943901g',
  ),
  uri: URLS,
  email: [
    'A B <a@b.test>',
    'a b@c',
    '"a"@b',
    ...words('a@b.test a@b a a@ @b a..b@c .a@b a@b. a@b@c é@b.test <a@b> a+b@c'),
  ],
  hostname: [
    ...NAMES,
    ...words('a.test a-b ab-c ab-c.test a.b1 1.2.3.4 a.test. é.test ☃.test a+b -a.test'),
    `${'é'.repeat(32)}.io`,
  ],
  ipv4: ADDRESSES,
  ipv6: ADDRESSES,
  cidr: PREFIXES,
  mac: words(
    '01:23:45:67:89:ab 01-23-45-67-89-AB 0123.4567.89ab 01:23:45:67:89:ab:cd:ef 01:23-45:67:89:ab 01:23:45 0123456789ab',
  ),
  ...Object.fromEntries(
    words('uuid uuid3 uuid4 uuid5').map((format) => [
      format,
      words(`a987fbc9-4bed-3078-cf07-9141ba07c9f3 57B73598-8764-4AD0-A76A-679BB6640EB1 57b7359887645ad0a76a679bb6640eb1
        57b73598-8764-4ad0-c76a-679bb6640eb1 57b73598`),
    ]),
  ),
  ...Object.fromEntries(
    words('isbn isbn10 isbn13').map((format) => [
      format,
      words('0321751043 0321751044 0-8044-2957-X 978-0321751041 9780321751042 1'),
    ]),
  ),
  creditcard: ['4111 1111 1111 1111', ...words('4111111111111112 375556917985515 1111111111111117')],
  ssn: ['111 11 1111', ...words('111-11-1111 111111111 11-111-1111')],
  hexcolor: words('#fff FFFFFF #ffff #ggg'),
  rgbcolor: ['rgb( 0 , 10, 255)', ...words('rgb(0,0,256) rgb(01,0,0) rgb(1,2)')],
  byte: ['', ...words('YQ== YWI= YWJj YQ +/+/ -_-_ Y=== ====')],
  password: ['', 'a'],
  date: TIMES,
  'date-time': TIMES,
  datetime: TIMES,
  duration: DURATIONS,
  'k8s-short-name': NAMES,
  'k8s-long-name': NAMES,
  unheard: ['a'],
};

const NUMBERS = [
  0,
  1,
  -1,
  2,
  3,
  6,
  65,
  0.3,
  0.5,
  1.5,
  -1.5,
  2.5,
  7.5,
  1.0000000001,
  2 ** 31,
  2n ** 60n + 1n,
  1e30,
  -0.3,
];
export const PATTERNS = [
  ...words(
    String.raw`^[[:alpha:]]+$ ^\p{L}+$ \Aabc\z (?i)^abc$ ^.$ ^\d+$ ^\Qa,b\E b ^\S*$ ^[^a]{3}$ \bb\b ^(?P<n>a)+b$`,
  ),
];

/** Schemas without rules, each with the values to try. */
export const KEYWORDS: [schema: any, values: any[]][] = [
  ...Object.entries(FORMATS).map(([format, values]): [any, any[]] => [{ type: 'string', format }, values]),
  ...words('password date int32 k8s-short-name').map((format): [any, any[]] => [
    { 'x-kubernetes-preserve-unknown-fields': true, format },
    [1, 1.5, true, {}, [], 'a'],
  ]),
  ...PATTERNS.map((pattern): [any, any[]] => [{ type: 'string', pattern }, TEXTS]),
  ...[{ minLength: 2 }, { maxLength: 1 }, { maxLength: 3 }].map((more): [any, any[]] => [
    { type: 'string', ...more },
    TEXTS,
  ]),
  ...[{ type: 'integer' }, { type: 'number' }, { 'x-kubernetes-int-or-string': true }].flatMap((type) =>
    [
      {},
      { minimum: 1.5 },
      { minimum: 1, exclusiveMinimum: true },
      { maximum: -0.5 },
      { maximum: 2.5, exclusiveMaximum: true },
      { maximum: 2 ** 60 },
      ...[0.1, 0.5, 2, 2.5].map((multipleOf) => ({ multipleOf })),
      { enum: [1, 2.5, 'A'] },
      { format: 'int32' },
      { format: 'int64' },
      { format: 'float' },
      { format: 'date' },
    ].map((more): [any, any[]] => [{ ...type, ...more }, [...NUMBERS, 'A', true]]),
  ),
];

const text = (more = {}) => ({ type: 'string', maxLength: 80, ...more });
const listOf = (items, more = {}) => ({ type: 'array', maxItems: 8, items, ...more });
const INTEGER = { type: 'integer' };
const pairOf = (item) => listOf(item, { minItems: 2 });
const SET = { 'x-kubernetes-list-type': 'set' };
const keyed = (key) =>
  listOf(
    { type: 'object', required: [key], properties: { [key]: text(), n: INTEGER } },
    { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] },
  );
const keyedPairs = (key) => {
  const [a, b, changed] = [{ [key]: 'a', n: 1 }, { [key]: 'b' }, { [key]: 'a', n: 2 }];
  return [
    [
      [a, b],
      [b, a],
    ],
    [
      [a, b],
      [a, b],
    ],
    [[a], [changed]],
    [[a], [b]],
    [[], [a]],
  ];
};
const COMPARISONS = lines(`
  X[0] == X[1]
  X[0] == X[0]
  size(X[0] + X[1])
  X[0] + X[1] == X[1] + X[0]`);
const OBJECT = {
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties: {
    ...Object.fromEntries(words('a a.b a-b a/b a__b namespace').map((name) => [name, INTEGER])),
    n: text({ nullable: true }),
    o: { type: 'object', properties: { p: INTEGER } },
    raw: { 'x-kubernetes-preserve-unknown-fields': true },
  },
};
const OBJECTS = [
  {},
  { a: 1, 'a.b': 2, 'a-b': 3, 'a/b': 4, a__b: 5, namespace: 6 },
  { n: null },
  { n: 'x', o: {} },
  { o: { p: 7 } },
  { extra: 1 },
  { extra: 2 },
  { other: 1 },
  { raw: [1] },
  { raw: [2] },
];

export const EXPRESSIONS: [schema: any, values: any[], expressions: string[]][] = [
  [
    text(),
    TEXTS,
    lines(String.raw`
      size(X)
      size(bytes(X))
      X < 'ｚ'
      X.charAt(1)
      X.indexOf('z')
      X.indexOf('')
      X.indexOf('b', 1)
      X.lastIndexOf('a')
      X.lastIndexOf('')
      X.lastIndexOf('a', 1)
      X.lowerAscii() + X.upperAscii()
      X.replace('a', '$&')
      X.replace('', '-', 2)
      X.replace('a', 'b', 0)
      X.split(',') == ['a', 'b', '', 'c']
      size(X.split(''))
      size(X.split(',', 0))
      X.split(',', 2)[1]
      X.substring(1)
      X.substring(1, 2)
      X.trim()
      X.startsWith('a') && !X.endsWith('c') || X.contains('😀')
      X.matches('^\\pL+$')
      X.find('[a-c]+')
      size(X.findAll('a*'))
      X.findAll('.', 2).last().value()
      strings.quote(X)
      '%s is %d%%'.format([X, size(X)])
      int(X)
      uint(X)
      double(X)
      bool(X)
      X in ['a', "abc", r'\d', '''1''']
      {'a': 1, 'abc': 2}[X]
      int(X) > 0 || true
      int(X) > 0 && false
      optional.ofNonZeroValue(X).orValue('none')
      optional.ofNonZeroValue(X).optMap(s, size(s)).or(optional.of(-1)).value()`),
  ],
  [
    INTEGER,
    [0, 1, -7, 2n ** 63n - 1n, -(2n ** 63n)],
    [
      ...words('X+1 X-1 X*2 -X X/2 X%2 7/X X/-1 X%-1 uint(X)-1u double(X)/4.0 X<1.5 [1,2][X] type(X)==int'),
      'X > 0 ? 0x10 : 2',
    ],
  ],
  [
    { type: 'number' },
    [0, 2, -1.5, 0.1, 1e30],
    words('X+0.2 int(X) uint(X) 1.0/X>1.0 X>=2 type(X)==double X/X==X/X X/X<1.0'),
  ],
  [
    { 'x-kubernetes-int-or-string': true, maxLength: 9 },
    [1, '1', '50%'],
    ['X == 1', "X != '1'", 'X > 0', 'size(X)', "type(X) == string ? X.endsWith('%') : X < 5", 'X in [1, 2]', 'X + 1'],
  ],
  [
    text(),
    ADDRESSES,
    [
      ...words(`isIP(X) ip(X) ip.isCanonical(X) ip(X)==ip('::1') cidr('10.0.0.0/8').containsIP(X)`),
      ...words('family isUnspecified isLoopback isLinkLocalMulticast isLinkLocalUnicast isGlobalUnicast').map(
        (name) => `ip(X).${name}()`,
      ),
    ],
  ],
  [
    text(),
    PREFIXES,
    words(`isCIDR(X) cidr(X) cidr(X).ip() cidr(X).masked() cidr(X).prefixLength() cidr(X)==cidr(X).masked()
      cidr('10.0.0.0/8').containsCIDR(X) cidr(X).containsCIDR(cidr('10.1.0.0/16')) cidr(X).containsIP(ip('10.1.2.3'))`),
  ],
  [
    text(),
    URLS,
    [
      ...words(`isURL(X) size(url(X).getQuery()) url(X).getQuery()['x'][1] url(X).getQuery()['z'][0]`),
      ...words('Scheme Host Hostname Port EscapedPath').map((part) => `url(X).get${part}()`),
      'format.uri().validate(X).hasValue()',
    ],
  ],
  [
    text(),
    QUANTITIES,
    words(`isQuantity(X) sign(quantity(X)) quantity(X).isInteger() quantity(X).asInteger() quantity(X).asApproximateFloat()
      quantity(X).compareTo(quantity('1k')) quantity(X)==quantity('1') quantity(X).isLessThan(quantity('1Gi'))
      quantity(X).isGreaterThan(quantity('1n')) quantity(X).add(1).asInteger() quantity(X).sub(quantity('500m'))==quantity('1')`),
  ],
  [
    text(),
    VERSIONS,
    words(`isSemver(X) isSemver(X,true) semver(X).minor() semver(X,true).major() semver(X,true).patch()
      semver(X).compareTo(semver('1.2.3-rc.2')) semver(X).isLessThan(semver('1.9.0')) semver(X)==semver('1.2.3')`),
  ],
  [
    text(),
    [...NAMES, '2024-01-01', 'YQ==', '2024-01-01T10:00:00Z', '57b7359887645ad0a76a679bb6640eb1', 'uuid'],
    [
      'format.named(X).hasValue()',
      "format.named('labelValue').value().validate(X).hasValue()",
      ...words(`dns1123Label dns1123Subdomain dns1035Label dns1123LabelPrefix dns1123SubdomainPrefix dns1035LabelPrefix
        qualifiedName labelValue uuid byte date datetime`).map((name) => `format.${name}().validate(X).hasValue()`),
    ],
  ],
  [
    text(),
    TIMES,
    [
      ...words(`timestamp(X) int(timestamp(X)) timestamp(X)+duration('36h') timestamp(X).getHours('-08:00')
        timestamp(X).getHours('Asia/Tokyo') (timestamp(X)-timestamp('2024-01-01T00:00:00Z')).getMinutes()`),
      ...words('FullYear Month Date DayOfMonth DayOfWeek DayOfYear Hours Minutes Seconds Milliseconds').map(
        (part) => `timestamp(X).get${part}()`,
      ),
    ],
  ],
  [
    text(),
    DURATIONS,
    words(
      `duration(X) int(duration(X)) duration(X).getHours() duration(X).getMilliseconds() duration(X)>=duration('90s')`,
    ),
  ],
  [text({ format: 'duration' }), ['3 days', '1h 30m', 'about 2 weeks', '1.5h', 'P1D', '5ms'], ['X.getSeconds()']],
  [text({ format: 'date' }), ['2024-02-29'], ['X', 'type(X) == google.protobuf.Timestamp']],
  [text({ format: 'date-time' }), [...TIMES.slice(1, 4), '2024-01-01t10:00:00z', '2024-01-01T10:00:00,5Z'], ['X']],
  [text({ format: 'byte' }), ['YQ==', 'w6k=', '+/+/', 'gA=='], ['size(X)', 'X', "X == b'a'", "X + b'\\xff' > X"]],
  [
    listOf(INTEGER),
    [[], [1], [3, 1, 3], [0, 2], [2n ** 63n - 1n, 1]],
    lines(`
      X.isSorted()
      X.sum()
      X.min()
      X.max()
      X.indexOf(3) * 10 + X.lastIndexOf(3)
      X.all(n, 2 / n > 5)
      X.exists(n, 2 / n == 1)
      X.exists_one(n, 2 / n == 1)
      X.filter(n, n > 1).map(n, string(n)).size()
      X.map(n, n < 3, n + 1) == [1, 3]
      X.all(i, n, i <= n)
      X.existsOne(i, n, i == n)
      X.transformList(i, n, n > 0, i).sum()
      X.transformMap(i, n, n)[1]
      X.transformMapEntry(i, n, {n: i}).size()
      X.all(a, X.exists_one(b, a == b))
      X[?1].orValue(-1)
      X.first().orValue(-1)
      X.last().orValue(-1)
      optional.unwrap([X[?0], X[?2]]).size()
      sets.contains(X, [1, 3])
      sets.equivalent(X, [1, 3])
      sets.intersects(X, [2])`),
  ],
  [listOf({ type: 'number' }), [[], [1, 0.5]], ['X.sum() == 0.0', 'X.sum() + 1.5', 'X.min()']],
  [
    listOf(text({ nullable: true })),
    [
      ['a', null],
      ['b', 'a'],
    ],
    ['dyn(X[1]) == null', "X.exists(s, s == 'a')", 'size(X[1])', "X.join('|')"],
  ],
  [
    pairOf(listOf(text())),
    [
      [
        ['a', 'b'],
        ['b', 'a'],
      ],
      [['a'], ['a']],
    ],
    COMPARISONS,
  ],
  [
    pairOf(listOf(text(), SET)),
    [
      [
        ['a', 'b'],
        ['b', 'a'],
      ],
      [['a'], ['b']],
    ],
    [...COMPARISONS, "X[0] == ['b', 'a']", "['b', 'a'] == X[0]"],
  ],
  [
    pairOf(listOf({ type: 'number' }, SET)),
    [
      [
        [1, 0.5],
        [0.5, 1],
      ],
    ],
    COMPARISONS,
  ],
  [pairOf(keyed('name')), keyedPairs('name'), COMPARISONS],
  [pairOf(keyed('a-b')), keyedPairs('a-b'), COMPARISONS],
  [
    OBJECT,
    OBJECTS,
    words(`X.a X.a__dot__b X.a__dash__b X.a__slash__b X.a__underscores__b X.__namespace__ X.namespace has(X.n) X.n
      has(X.o.p) has(X.a__dot__b) X.?o.p.orValue(0) X.?o.?p.hasValue() has(X.?o.p) X.?n.orValue('none') X==X`),
  ],
  [pairOf(OBJECT), OBJECTS.map((one, i) => [one, OBJECTS[i + 1] ?? one]), ['X[0] == X[1]', 'X[0] in [X[1]]']],
  [
    { type: 'object', maxProperties: 4, additionalProperties: { type: 'integer', nullable: true } },
    [{}, { a: 1, 'a.b': 2 }, { a: null }, { constructor: 1, a__dot__b: 3 }],
    lines(`
      size(X)
      'a' in X
      has(X.constructor)
      X.a__dot__b
      X['a.b']
      X[?'a'].hasValue()
      X.all(k, X[k] > 1)
      X.exists(k, v, v == 2)
      X == {'a': 1, 'a.b': 2}
      X == X`),
  ],
  [
    { type: 'object', 'x-kubernetes-embedded-resource': true, 'x-kubernetes-preserve-unknown-fields': true },
    [
      { apiVersion: 'v1', kind: 'Pod' },
      { apiVersion: 'a/v1', kind: 'B', metadata: { name: 'c', labels: { d: 'e' } }, spec: 1 },
    ],
    ['X.apiVersion + X.kind', 'X.metadata.name', 'has(X.metadata)', 'X == X'],
  ],
];
