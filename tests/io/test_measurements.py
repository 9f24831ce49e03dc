"""Identifiers, embeddings and cluster numbers are told from measurements."""

import numpy as np
import pytest

from kgon.io.measurements import CLUSTER, EMBEDDING, IDENTIFIER, why_no_measurement

RNG = np.random.default_rng(0)
CODES = RNG.integers(0, 6, 200).astype(float)
REALS = RNG.normal(size=200)


def reasons(names, values):
    names = names.split(",")
    return {name: why_no_measurement(name, values, names) for name in names}


@pytest.mark.parametrize(
    ("reason", "values", "names"),
    [
        (IDENTIFIER, CODES, "donor,Batch,sample,sample_id,Patient ID,plate,WELL,File Number,ID"),
        (IDENTIFIER, CODES, "FileNum,orig.ident,Unnamed: 0,__index_level_0__,index,mouse_no,rep"),
        (IDENTIFIER, CODES, "ImageNumber,ObjectNumber,donorid,batch_idx,Event #,hospital_id,run"),
        (IDENTIFIER, CODES, "OmiqFileIndex,Metadata_Plate,sample_id.x,id_client,staining_batch"),
        (
            IDENTIFIER,
            CODES,
            "Study,studyid,centre,clinic,session,operator,flowcell,PID,USUBJID,MRN",
        ),
        (IDENTIFIER, CODES, "hospital_no,SchoolCode,familyid,trial_number,station_nr"),
        (None, CODES, "school,hospital,pool,study_hours,session_length,center_x,family_size"),
        (IDENTIFIER, np.arcsinh(CODES), "donor,batch"),
        (IDENTIFIER, REALS, "SampleID,file_number"),
        (IDENTIFIER, CODES % 2, "batch_2,donor_B"),
        (EMBEDDING, REALS, "tSNE1,tSNE_2,t-SNE X,TSNE.1,viSNE1,optsne_1,bh-SNE1,FItSNE_1,tsneX"),
        (EMBEDDING, REALS, "UMAP1,umap_2,X_umap_0,UMAP_1_7QK2,wnnUMAP_1,PHATE1,TriMap_1,PaCMAP1"),
        (EMBEDDING, REALS, "PC1,PC_2,PC5,PCA1,pca_2,X_pca1,DC1,DC2,harmony_3,EmbedSOM1,PCoA1"),
        (EMBEDDING, REALS, "tSNE_1_of_concat.fcs,diffmap_1,dpt_pseudotime,tSne1,Umap1"),
        (CLUSTER, CODES, "cluster,Cluster ID,clusters,cluster_15,seurat_clusters,SOM,meta20"),
        (CLUSTER, CODES, "leiden,leiden_0.5,louvain,RNA_snn_res.0.8,kmeans,k-means,ClusterID"),
        (CLUSTER, REALS, "FlowSOM,FlowSOM_metacluster,PhenoGraph_K30,Rphenograph,MetaCluster"),
        (None, CODES, "cell_length,ID3,Id2,CD34,sample_weight_g,year,age,cluster_mass,lipid"),
        (None, CODES, "donor_age,batch_size,n_clusters,NumHDonors,factor_V_Leiden,sample1,rep2"),
        (None, CODES, "cells_per_well,well_depth,home_run,cluster_size,DC1,DC2,phosphate,number"),
        (None, REALS, "PC5,PC7,PC5.5,PC7-A,APC1,PC 34:1,donor,cluster,refractive_index,PCA3,SNED1"),
        (None, CODES, "donor,acceptor,IDS,rna_Id2,FlowSOM_3_pct,embedding_depth"),
        (None, REALS, "cell_index,site_index,SOM,fold,field,time"),
        (None, np.sign(REALS) * 1e308, "x"),
        (IDENTIFIER, np.tile(np.sort(REALS), 3), "Time,time (s)"),
    ],
)
def test_names(reason, values, names):
    assert reasons(names, values) == dict.fromkeys(names.split(","), reason)


def test_numbers_that_count_the_rows_unless_the_name_is_of_a_quantity():
    count = np.arange(1990.0, 2030)
    for values in (count, RNG.permutation(count), count[::-1] * 7):
        expected = {"X": IDENTIFIER, "n": IDENTIFIER, "year": None, "Age (y)": None}
        assert reasons("X,n,year,Age (y)", values) == expected


def test_the_axes_of_a_grid_are_no_counters():
    across = np.tile(np.arange(12.0), 12)
    island = np.concatenate([np.arange(20.0 - n, 30 + n) for n in range(10)])
    for values in (across, island):
        assert not any(reasons("x,y,lon,col,i,u,gx,easting", values).values())
        assert set(reasons("n,cell,trial,seq", values).values()) == {IDENTIFIER}
    assert not any(reasons("Longitude,x_coord", np.arange(144.0)).values())


@pytest.mark.parametrize(
    "values", [np.r_[1:301], np.r_[1:41, 1:261], np.r_[1:301, 300], np.r_[1:41, 1:261, 1:90]]
)
def test_row_numbers_that_begin_again_or_repeat_are_no_grid(values):
    assert set(reasons("X,Y,x,y,line,V1", values.astype(float)).values()) == {IDENTIFIER}
