package dev.singleinstance.internal.store.etcd;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.etcd.jetcd.api.Compare;
import io.etcd.jetcd.api.DeleteRangeRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.LeaseGrantRequest;
import io.etcd.jetcd.api.LeaseGrpc;
import io.etcd.jetcd.api.LeaseKeepAliveRequest;
import io.etcd.jetcd.api.LeaseKeepAliveResponse;
import io.etcd.jetcd.api.LeaseRevokeRequest;
import io.etcd.jetcd.api.LeaseTimeToLiveRequest;
import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RangeRequest;
import io.etcd.jetcd.api.RangeResponse;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import io.etcd.jetcd.api.WatchCreateRequest;
import io.etcd.jetcd.api.WatchGrpc;
import io.etcd.jetcd.api.WatchRequest;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** etcd's requests, in our words. Every read is linearizable. */
record Etcd(OperationCalls calls) {

    /** A range of one key. A gRPC proxy with a leasing prefix answers a plain read from its cache, but never a range. */
    static RangeRequest.Builder key(String key) {
        return RangeRequest.newBuilder()
                .setKey(ByteString.copyFromUtf8(key))
                .setRangeEnd(ByteString.copyFromUtf8(key + "\0"));
    }

    /** The keys in a folder, whose name ends in a slash. */
    static RangeRequest.Builder under(String prefix) {
        int last = prefix.length() - 1;
        return key(prefix)
                .setRangeEnd(ByteString.copyFromUtf8(prefix.substring(0, last) + (char) (prefix.charAt(last) + 1)));
    }

    /** Revision 0 stands for a key that does not exist. */
    static Compare lastWrittenAt(String key, long revision) {
        return Compare.newBuilder()
                .setKey(ByteString.copyFromUtf8(key))
                .setTarget(Compare.CompareTarget.MOD)
                .setModRevision(revision)
                .build();
    }

    static Compare isEmpty(String folder) {
        return lastWrittenAt(folder, 0).toBuilder()
                .setRangeEnd(under(folder).getRangeEnd())
                .build();
    }

    static Compare exists(String key) {
        return lastWrittenAt(key, 0).toBuilder()
                .setResult(Compare.CompareResult.GREATER)
                .build();
    }

    /** Null stands for a key that does not exist. */
    static Compare holds(String key, @Nullable String value) {
        return value == null ? lastWrittenAt(key, 0) : hasValue(key, value);
    }

    static Compare hasValue(String key, String value) {
        return Compare.newBuilder()
                .setKey(ByteString.copyFromUtf8(key))
                .setTarget(Compare.CompareTarget.VALUE)
                .setValue(ByteString.copyFromUtf8(value))
                .build();
    }

    /** Lease 0 stands for none. */
    static RequestOp put(String key, String value, long lease) {
        return RequestOp.newBuilder()
                .setRequestPut(PutRequest.newBuilder()
                        .setKey(ByteString.copyFromUtf8(key))
                        .setValue(ByteString.copyFromUtf8(value))
                        .setLease(lease))
                .build();
    }

    static RequestOp get(String key) {
        return RequestOp.newBuilder().setRequestRange(key(key)).build();
    }

    static RequestOp delete(String key) {
        return RequestOp.newBuilder()
                .setRequestDeleteRange(DeleteRangeRequest.newBuilder().setKey(ByteString.copyFromUtf8(key)))
                .build();
    }

    static RequestOp deleteUnder(String folder) {
        RangeRequest.Builder range = under(folder);
        return RequestOp.newBuilder()
                .setRequestDeleteRange(
                        DeleteRangeRequest.newBuilder().setKey(range.getKey()).setRangeEnd(range.getRangeEnd()))
                .build();
    }

    CompletableFuture<TxnResponse> transact(TxnRequest.Builder transaction) {
        return calls.call(KVGrpc.getTxnMethod(), transaction.build());
    }

    CompletableFuture<RangeResponse> read(RangeRequest.Builder range) {
        return calls.call(KVGrpc.getRangeMethod(), range.build());
    }

    CompletableFuture<Boolean> putIf(Compare condition, RequestOp put) {
        return transact(TxnRequest.newBuilder().addCompare(condition).addSuccess(put))
                .thenApply(TxnResponse::getSucceeded);
    }

    CompletableFuture<ClaimQueue> readQueue(String folder) {
        return read(under(folder)).thenApply(ClaimQueue::of);
    }

    /** Reads in the same transaction, whether or not the condition held. */
    CompletableFuture<ClaimQueue> putIfThenReadQueue(Compare condition, RequestOp put, String folder) {
        RequestOp read = RequestOp.newBuilder().setRequestRange(under(folder)).build();
        return transact(TxnRequest.newBuilder()
                        .addCompare(condition)
                        .addSuccess(put)
                        .addSuccess(read)
                        .addFailure(read))
                .thenApply(reply ->
                        ClaimQueue.of(reply.getResponses(reply.getResponsesCount() - 1).getResponseRange().toBuilder()
                                .setHeader(reply.getHeader())
                                .build()));
    }

    /** False if an earlier attempt has created the lease, which this then does not restart. */
    CompletableFuture<Boolean> createLease(long id, long seconds) {
        return Failure.LEASE_EXISTS.recover(
                calls.call(
                                LeaseGrpc.getLeaseGrantMethod(),
                                LeaseGrantRequest.newBuilder()
                                        .setID(id)
                                        .setTTL(seconds)
                                        .build())
                        .thenApply(granted -> true),
                () -> completedFuture(false));
    }

    /** The reply's ttl is 0 or less if the lease has ended. */
    CompletableFuture<LeaseKeepAliveResponse> keepAlive(long id) {
        return calls.call(
                LeaseGrpc.getLeaseKeepAliveMethod(),
                LeaseKeepAliveRequest.newBuilder().setID(id).build());
    }

    /** Also deletes the lease's key. False if there was no such lease. */
    CompletableFuture<Boolean> revoke(long id) {
        return Failure.NO_SUCH_LEASE.recover(
                calls.call(
                                LeaseGrpc.getLeaseRevokeMethod(),
                                LeaseRevokeRequest.newBuilder().setID(id).build())
                        .thenApply(revoked -> true),
                () -> completedFuture(false));
    }

    CompletableFuture<Duration> timeLeft(long id) {
        return calls.call(
                        LeaseGrpc.getLeaseTimeToLiveMethod(),
                        LeaseTimeToLiveRequest.newBuilder().setID(id).build())
                .thenApply(reply -> Duration.ofSeconds(Math.max(0, reply.getTTL())));
    }

    /** Completes when the key is deleted after that revision, or when that revision has been compacted away. */
    CompletableFuture<?> watchDeletion(String key, long afterRevision) {
        WatchCreateRequest.Builder watch = WatchCreateRequest.newBuilder()
                .setKey(ByteString.copyFromUtf8(key))
                .setStartRevision(afterRevision + 1)
                .addFilters(WatchCreateRequest.FilterType.NOPUT);
        return calls.stream(
                WatchGrpc.getWatchMethod(),
                WatchRequest.newBuilder().setCreateRequest(watch).build(),
                reply -> reply.getEventsCount() > 0 || reply.getCompactRevision() > 0);
    }
}
