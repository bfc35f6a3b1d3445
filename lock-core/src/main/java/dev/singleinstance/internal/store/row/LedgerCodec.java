package dev.singleinstance.internal.store.row;

import static java.util.stream.Collectors.joining;

import dev.singleinstance.LockMode;
import dev.singleinstance.internal.Text;
import dev.singleinstance.internal.store.Claim;
import dev.singleinstance.internal.store.Ledger;
import dev.singleinstance.internal.store.Scope;
import java.util.List;

/**
 * A ledger as text: a line for each entry, such as {@code holds 1893456030000000 exclusive all si1:...}. That is whether it
 * holds or waits, its expiry in microseconds on the database's clock, its mode, its range and its token.
 */
final class LedgerCodec {

    /** In place of an expiry: that of the row. It lets the database's clock set it, without a read. */
    private static final String OF_THE_ROW = "-";

    private static final String HOLDS = "holds";
    private static final String WHOLE_NAME = "all";

    private LedgerCodec() {}

    static String ofOnlyHolder(Claim claim) {
        return line(true, OF_THE_ROW, claim.scope(), claim.token());
    }

    static String encode(List<Ledger.Entry> entries) {
        return entries.stream()
                .map(entry ->
                        line(entry.holds(), Long.toString((entry.expiry() + 999) / 1000), entry.scope(), entry.token()))
                .collect(joining("\n"));
    }

    static List<Ledger.Entry> decode(String ledger, long rowExpiry) {
        return ledger.lines()
                .map(line -> {
                    String[] words = line.split(" ", 5);
                    String[] range = words[3].split(",", 2);
                    boolean whole = words[3].equals(WHOLE_NAME);
                    return new Ledger.Entry(
                            Text.unescape(words[4]),
                            new Scope(
                                    words[2].equals("shared") ? LockMode.SHARED : LockMode.EXCLUSIVE,
                                    whole ? Long.MIN_VALUE : Long.parseLong(range[0]),
                                    whole ? Long.MAX_VALUE : Long.parseLong(range[1])),
                            words[0].equals(HOLDS),
                            (words[1].equals(OF_THE_ROW) ? rowExpiry : Long.parseLong(words[1])) * 1000);
                })
                .toList();
    }

    private static String line(boolean holds, String expiry, Scope scope, String token) {
        return String.join(
                " ",
                holds ? HOLDS : "waits",
                expiry,
                Text.word(scope.mode()),
                scope.isWholeName() ? WHOLE_NAME : scope.from() + "," + scope.to(),
                Text.escape(token, c -> c == '%' || Character.isISOControl(c)));
    }
}
